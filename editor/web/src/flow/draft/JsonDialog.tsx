import { useMutation, useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/confirm";
import { Dialog } from "../../ui/Dialog";
import { ErrorNotice } from "../../ui/Notice";
import { Loading } from "../../ui/Page";
import type { Problem } from "../model";
import { getDraft, getProblems, putDraft, readOnce, statusOf } from "./calls";
import { ProblemList, problemsOf } from "./ProblemList";
import type { Saver } from "./saver";
import { selectLine } from "./selectLine";

/** The draft's file as text: the place to fix what the canvas cannot show, such as a repeated id. */
export function JsonDialog({ saver, onClose }: { saver: Saver; onClose: () => void }) {
  const { id } = saver;
  const area = useRef<HTMLTextAreaElement>(null);
  const file = useQuery({
    queryKey: ["draft-file", id],
    queryFn: async () => {
      await saver.saved();
      const [stored, problems] = await Promise.all([getDraft(id), getProblems(id)]);
      return { ...stored, problems };
    },
    ...readOnce,
  });
  const applying = useMutation({
    meta: { showsError: true },
    mutationFn: async () => {
      try {
        await putDraft(id, { text: area.current?.value ?? "", tag: file.data?.tag ?? "" });
      } catch (error) {
        if (statusOf(error) !== 412) throw error;
        throw new Error("This flow was changed elsewhere. Copy what you need from here, and open this window again.");
      }
      await saver.sync({ look: true });
    },
    onSuccess: onClose,
  });
  const goToLine = ({ line = 1 }: Problem): void => selectLine(area.current, line);
  const close = (): void => {
    if (!area.current || area.current.value === file.data?.text) onClose();
    else
      void confirm({
        title: "Discard this text?",
        text: "Your changes to the text are not applied yet.",
        action: "Discard",
      }).then((yes) => yes && onClose());
  };
  const refusals = problemsOf(applying.error);
  const problems = refusals ?? file.data?.problems ?? [];
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button look="primary" type="submit" busy={applying.isPending} disabled={!file.data}>
        Apply
      </Button>
    </>
  );
  return (
    <Dialog title="Edit as JSON" shape="wide" footer={footer} onSubmit={() => applying.mutate()} onClose={close}>
      <ErrorNotice error={file.error ?? (refusals ? new Error("The text cannot be applied.") : applying.error)} />
      {file.isPending && <Loading />}
      {file.data && (
        <textarea
          ref={area}
          className="input mono flow-text"
          aria-label="Flow file"
          rows={20}
          spellCheck={false}
          defaultValue={file.data.text}
        />
      )}
      {problems.length > 0 && <ProblemList problems={problems} lines onPick={goToLine} />}
    </Dialog>
  );
}
