import "./try.css";
import { useMutation } from "@tanstack/react-query";
import { useReactFlow } from "@xyflow/react";
import { Eraser, FlaskConical, Play, X } from "lucide-react";
import { type RefObject, useEffect, useMemo, useRef } from "react";
import { api, body, sendText } from "../../api/client";
import { jsonText } from "../../api/json";
import { Button, IconButton } from "../../ui/Button";
import { Badge, ErrorNotice, Notice } from "../../ui/Notice";
import { useMay } from "../../ui/permissions";
import { setParams, useParam } from "../../ui/useParam";
import { type Action, useActions } from "../actions";
import { useDraft } from "../draft/store";
import { titleOf } from "../model";
import { useNodeTypes } from "../nodeTypes";
import { summarize } from "./describe";
import { SetupForm } from "./SetupForm";
import { Steps } from "./Steps";
import { answersOf, isMocked, mockOf, useSetup } from "./setup";
import { setResult, useTried } from "./store";

const toggle = () => setParams({ try: new URLSearchParams(location.search).has("try") ? "" : "1" });
const actions: Action[] = [
  { id: "try", needs: "subscriptions.edit", title: "Try it", icon: FlaskConical, keys: ["T"], run: toggle },
];

export function TryPanel() {
  const [open] = useParam("try");
  const flow = useDraft((draft) => draft.flow.id);
  useActions(actions);
  useEffect(() => () => setResult(undefined), []);
  return useMay("subscriptions.edit") && open ? <OpenPanel key={flow} flow={flow} /> : null;
}

/** Keeps what was in the middle of the canvas there while the panel takes room from it. */
function useCentredCanvas(panel: RefObject<HTMLElement | null>): void {
  const { getViewport, setViewport } = useReactFlow();
  useEffect(() => {
    const half = (panel.current?.offsetHeight ?? 0) / 2;
    const shift = (by: number) => void setViewport({ ...getViewport(), y: getViewport().y + by });
    shift(-half);
    return () => shift(half);
  }, [panel, getViewport, setViewport]);
}

function OpenPanel({ flow }: { flow: string }) {
  const types = useNodeTypes();
  const nodes = useDraft((draft) => draft.flow.nodes);
  const result = useTried((tried) => tried.result);
  const [entered, change] = useSetup(flow);
  const start =
    nodes.find(({ id }) => id === entered.node) ??
    nodes.find(({ type }) => types.get(type)?.traits.source && !types.get(type)?.traits.holder) ??
    nodes[0];
  const setup = { ...entered, node: start?.id ?? "" };
  const names = useMemo(() => new Map(nodes.map((node) => [node.id, titleOf(node, types.get(node.type))])), [nodes, types]);
  const nameOf = (node: string) => names.get(node) ?? node;

  const send = useMutation({
    mutationFn: () => {
      const mocked = nodes.filter(({ type }) => isMocked(types.get(type)));
      const mocks = Object.fromEntries(mocked.map(({ id, type }) => [id, answersOf(mockOf(setup, id), types.get(type))]));
      const request = jsonText({
        node: setup.node,
        payload: setup.payload,
        meta: setup.meta,
        mocks,
        flow: useDraft.getState().flow,
      });
      return body(api.POST("/api/flows/{id}/try", { params: { path: { id: flow } }, ...sendText(request) }));
    },
    // An answer that comes after another flow was opened is not that flow's.
    onSettled: (answer) => useDraft.getState().flow.id === flow && setResult(answer),
    meta: { showsError: true },
  });

  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    if (!useTried.getState().result) form.current?.querySelector("textarea")?.focus();
    return () => {
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
    };
  }, []);
  useCentredCanvas(form);
  useActions(
    useMemo(
      () => [
        {
          id: "send-sample",
          title: "Send the sample",
          icon: Play,
          keys: ["Mod+Enter"],
          whileTyping: true,
          run: () => form.current?.requestSubmit(),
        },
      ],
      [],
    ),
  );

  return (
    <form
      ref={form}
      className="try-panel"
      aria-label="Try it"
      onSubmit={(event) => {
        event.preventDefault();
        if (start && !send.isPending) send.mutate();
      }}
    >
      <div className="try-head row">
        <h2>Try it</h2>
        <label className="row muted">
          from
          <select
            className="input"
            aria-label="Start at"
            value={setup.node}
            onChange={({ target }) => change({ node: target.value })}
          >
            {[...names].map(([id, name]) => (
              <option key={id} value={id}>
                {name} ({id})
              </option>
            ))}
          </select>
        </label>
        <Button type="submit" look="primary" icon={Play} disabled={!start} aria-busy={send.isPending}>
          Send sample
        </Button>
        <div className="row grow try-summary" role="status">
          {summarize(result?.steps ?? [], nameOf).map(({ tone, text }) => (
            <Badge key={text} tone={tone}>
              {text}
            </Badge>
          ))}
        </div>
        {result && <IconButton label="Clear the result" icon={Eraser} onClick={() => setResult(undefined)} />}
        <IconButton label="Close Try it" icon={X} onClick={toggle} />
      </div>
      <div className="try-body">
        <SetupForm nodes={nodes} setup={setup} onChange={change} />
        <div className="try-result">
          <ErrorNotice error={send.error} />
          {result?.stopped && <Notice tone="warn">The try was stopped, as {result.stopped}.</Notice>}
          {result ? (
            <div className="try-columns">
              <Steps steps={result.steps} nameOf={nameOf} />
            </div>
          ) : (
            <p className="try-hint muted">
              {start
                ? "Send a sample through the draft to see the record at each pin."
                : "Add a node, then send a sample through it."}
              <br />
              Nothing is delivered, stored or counted.
            </p>
          )}
        </div>
      </div>
    </form>
  );
}
