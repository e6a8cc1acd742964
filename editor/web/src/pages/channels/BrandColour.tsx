import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, queryClient } from "../../api/client";
import { Editable } from "../../ui/access";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { toast } from "../../ui/toast";

const brandKey = ["brand"];
const isColour = (text: string): boolean => /^#[0-9a-f]{6}$/i.test(text);

export function BrandColour() {
  const { data: brand, error } = useQuery({ queryKey: brandKey, queryFn: () => body(api.GET("/api/brand")) });
  const [typed, setTyped] = useState<string>();
  const save = useMutation({
    meta: { showsError: true },
    mutationFn: (colour: string) => body(api.PUT("/api/brand", { body: { colour } })),
    onSuccess(saved) {
      queryClient.setQueryData(brandKey, saved);
      setTyped(undefined);
      toast("Saved the brand colour");
    },
  });
  const text = typed ?? brand?.colour ?? "";
  const [tried, setTried] = useState(false);
  return (
    <form
      className="card brand-colour"
      aria-label="Brand"
      onSubmit={(event) => {
        event.preventDefault();
        setTried(!isColour(text));
        if (isColour(text)) save.mutate(text);
      }}
    >
      <Editable needs="settings.edit">
        <Field
          label="Brand colour"
          help="Email channels draw their top edge and their button in it."
          error={tried && !isColour(text) ? "Type a colour such as #3b5bdb." : (error ?? save.error)?.message}
        >
          {(control) => (
            <div className="row">
              <input
                type="color"
                className="input"
                aria-label="Pick the colour"
                value={isColour(text) ? text : (brand?.colour ?? "#000000")}
                onChange={({ target }) => setTyped(target.value)}
              />
              <input {...control} className="input mono" value={text} onChange={({ target }) => setTyped(target.value.trim())} />
              {brand && text !== brand.colour && (
                <Button type="submit" look="primary" busy={save.isPending}>
                  Save
                </Button>
              )}
            </div>
          )}
        </Field>
      </Editable>
    </form>
  );
}
