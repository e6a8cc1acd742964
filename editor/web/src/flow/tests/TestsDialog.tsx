import "./tests.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Download, ListChecks, Play } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/confirm";
import { Dialog } from "../../ui/Dialog";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { Empty, Loading } from "../../ui/Page";
import { saveFile } from "../../ui/saveFile";
import { mayDiscard, useWarningOnLeave } from "../../ui/unsaved";
import { setParams } from "../../ui/useParam";
import { readOnce, type Stored } from "../draft/calls";
import { ProblemList, problemsOf } from "../draft/ProblemList";
import type { Saver } from "../draft/saver";
import { selectLine } from "../draft/selectLine";
import { getTests, putTests, runTests } from "./calls";
import { Outcomes } from "./Outcomes";

const firstTest = `{
  "tests": [
    {
      "name": "A record gets through",
      "send": {"payload": {"id": 1}},
      "expect": {"deadLetters": 0}
    }
  ]
}
`;

const close = (): void => setParams({ tests: "" });

/** The flow's test file, and what its tests come to on the draft. */
export function TestsDialog({ saver }: { saver: Saver }) {
  const { data, error } = useQuery({ queryKey: ["tests", saver.id], queryFn: () => getTests(saver.id), ...readOnce });
  if (data) return <OpenTests saver={saver} loaded={data} />;
  return (
    <Dialog title="Tests" shape="wide" onClose={close}>
      {error ? <ErrorNotice error={error} /> : <Loading />}
    </Dialog>
  );
}

function OpenTests({ saver, loaded }: { saver: Saver; loaded: Stored }) {
  const { id } = saver;
  const area = useRef<HTMLTextAreaElement>(null);
  const [stored, setStored] = useState(loaded);
  const [text, setText] = useState<string | undefined>(loaded.text || undefined);
  const changed = (text ?? "") !== stored.text;
  useWarningOnLeave(changed);

  const run = useMutation({
    meta: { showsError: true },
    mutationFn: async (edited?: string) => {
      if (edited !== undefined) {
        const saved = await putTests(id, { text: edited, tag: stored.tag });
        setStored(saved);
        setText((now) => (now === edited ? saved.text || undefined : now));
        if (!saved.text) return [];
      }
      await saver.saved();
      return runTests(id);
    },
  });
  const { mutate } = run;
  useEffect(() => {
    if (loaded.text) mutate(undefined);
  }, [loaded, mutate]);

  async function submit(): Promise<void> {
    const question = { title: "Delete all tests?", text: "The file is empty, so this flow will have none.", action: "Delete" };
    if (text?.trim() || !stored.tag || (await confirm(question))) mutate(changed ? text : undefined);
  }
  const goToLine = (line: number): void => selectLine(area.current, line);
  const problems = problemsOf(run.error);
  const own = problems?.filter(({ file }) => file?.endsWith(".test.json")) ?? [];
  const footer = text !== undefined && (
    <>
      <Button icon={Download} onClick={() => saveFile(`${id}.test.json`, new Blob([text], { type: "application/json" }))}>
        Download
      </Button>
      <Button look="primary" type="submit" icon={Play} aria-busy={run.isPending}>
        {changed ? "Save and run" : "Run tests"}
      </Button>
    </>
  );
  return (
    <Dialog
      title="Tests"
      shape="wide"
      footer={footer}
      onSubmit={() => run.isPending || void submit()}
      onClose={async () => (!changed || (await mayDiscard())) && close()}
    >
      {text === undefined ? (
        <Empty icon={ListChecks} title="This flow has no tests yet">
          <p>A test sends records through the draft in simulated time, and says what must happen. Nothing is delivered.</p>
          <p>Write one, or open a dead letter and choose “Save as test”.</p>
          <Button look="primary" onClick={() => setText(firstTest)}>
            Write a test
          </Button>
        </Empty>
      ) : (
        <div className="flow-tests">
          <textarea
            ref={area}
            className="input mono flow-text"
            aria-label="Test file"
            spellCheck={false}
            value={text}
            onChange={({ target }) => setText(target.value)}
            onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) =>
              key === "Enter" && (ctrlKey || metaKey) && currentTarget.form?.requestSubmit()
            }
          />
          <div className="stack">
            {run.isPending && <Loading />}
            {run.isIdle && <p className="muted">Save and run to see how the draft does.</p>}
            {!problems && <ErrorNotice error={run.error} />}
            {problems && own.length < problems.length && <Notice tone="bad">Fix the draft's problems, then run again.</Notice>}
            {own.length > 0 && (
              <>
                <Notice tone="bad">{changed ? "The tests cannot be saved." : "The tests cannot run."}</Notice>
                <ProblemList problems={own} lines onPick={({ line = 1 }) => goToLine(line)} />
              </>
            )}
            {run.data?.[0] && <Outcomes outcomes={run.data} onLine={goToLine} />}
          </div>
        </div>
      )}
    </Dialog>
  );
}
