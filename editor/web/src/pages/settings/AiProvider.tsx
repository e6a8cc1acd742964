import { useMutation, useQuery } from "@tanstack/react-query";
import { type ComponentProps, useState } from "react";
import { api, body, queryClient, type Schemas } from "../../api/client";
import { Editable } from "../../ui/access";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/confirm";
import { Field } from "../../ui/Field";
import { Badge, ErrorNotice } from "../../ui/Notice";
import { Loading } from "../../ui/Page";
import { toast } from "../../ui/toast";
import { providerQuery } from "./provider";
import { fieldError } from "./refusals";

export function AiProvider() {
  const { data, error } = useQuery(providerQuery);
  if (!data) return error ? <ErrorNotice error={error} /> : <Loading />;
  return <ProviderForm key={JSON.stringify(data)} saved={data} />;
}

const originOf = (url: string): string | undefined => URL.parse(url.trim())?.origin;

function keyHelp(saved: Schemas["AIProvider"], baseUrl: string): string {
  if (!saved.hasApiKey) return "Stored encrypted, and never shown again. A local server may need none.";
  return originOf(baseUrl) === originOf(saved.baseUrl)
    ? "A key is stored. Leave this empty to keep it."
    : "The stored key is for another host, and is dropped unless you type it again.";
}

function ProviderForm({ saved }: { saved: Schemas["AIProvider"] }) {
  const [typed, setTyped] = useState({ ...saved, apiKey: "", timeoutSeconds: String(saved.timeoutSeconds ?? "") });
  const save = useMutation({
    meta: { showsError: true },
    // The mutation holds the key, so it must not outlive the form.
    gcTime: 0,
    mutationFn() {
      const settings = { ...typed, apiKey: typed.apiKey || undefined, timeoutSeconds: Number(typed.timeoutSeconds) || undefined };
      return body(api.PUT("/api/settings/ai", { body: settings }));
    },
    onSuccess(provider) {
      toast("Saved the provider");
      setTyped({ ...typed, apiKey: "" });
      queryClient.setQueryData(providerQuery.queryKey, provider);
    },
  });
  const remove = useMutation({
    mutationFn: () => api.DELETE("/api/settings/ai"),
    onSuccess: () => queryClient.invalidateQueries(providerQuery),
  });
  const askToRemove = async (): Promise<void> => {
    const text = "Its address and key are deleted, and suggestions come from the built-in rules again.";
    if (await confirm({ title: "Remove the provider?", text, action: "Remove" })) remove.mutate();
  };
  const names = ["baseUrl", "model", "apiKey", "timeoutSeconds"] as const;
  const field = (name: (typeof names)[number], label: string, help: string, input: ComponentProps<"input">) => (
    <Field label={label} help={help} error={fieldError(save.error, name)}>
      {(control) => (
        <input
          autoComplete="off"
          {...control}
          {...input}
          className="input"
          spellCheck={false}
          value={typed[name]}
          onChange={(event) => setTyped({ ...typed, [name]: event.target.value })}
        />
      )}
    </Field>
  );
  return (
    <form
      className="card stack provider-form"
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate();
      }}
    >
      <div className="row">
        <h2 className="grow">Provider for policy suggestions</h2>
        {saved.baseUrl ? <Badge tone="good">In use</Badge> : <Badge>Built-in rules in use</Badge>}
      </div>
      <p className="muted">
        Pinflow suggests retry policies by its own rules. With an OpenAI-compatible provider it asks that instead, and sends only
        a masked summary of a flow’s errors: no payload, response body or secret.
      </p>
      <Editable needs="server.manage">
        {field("baseUrl", "Base URL", "What comes before /chat/completions.", { placeholder: "https://ai.example.com/v1" })}
        {field("model", "Model", "Its name at the provider.", {})}
        {field("apiKey", "API key", keyHelp(saved, typed.baseUrl), { type: "password", autoComplete: "new-password" })}
        {field("timeoutSeconds", "Timeout", "Seconds to wait for an answer.", {
          type: "number",
          min: 1,
          max: 600,
          placeholder: "60",
        })}
      </Editable>
      {!names.some((name) => fieldError(save.error, name)) && <ErrorNotice error={save.error} />}
      <div className="row">
        <Button
          needs="server.manage"
          type="submit"
          look="primary"
          disabled={!typed.baseUrl || !typed.model}
          busy={save.isPending}
        >
          Save
        </Button>
        {saved.baseUrl && (
          <Button needs="server.manage" busy={remove.isPending} onClick={askToRemove}>
            Remove provider
          </Button>
        )}
      </div>
    </form>
  );
}
