import { ClipboardPaste, Copy, CopyPlus, Scissors } from "lucide-react";
import { useEffect, useMemo } from "react";
import { jsonText } from "../../api/json";
import { counted } from "../../ui/format";
import { may } from "../../ui/permissions";
import { toast } from "../../ui/toast";
import { type Action, keysText, runAction, useActions } from "../actions";
import { edit, select, useDraft } from "../draft/store";
import type { Flow, Point } from "../model";
import { type NodeTypes, useNodeTypes } from "../nodeTypes";
import { draftIds, takenIds } from "./adding";
import { idMaker } from "./edits";
import { isInDialog, isOnCanvas } from "./focus";
import { fragmentOf, readFragment, withFragment } from "./fragment";
import { type Box, boundsOf, boxesOf, freePlace } from "./shapes";
import { useView, type View } from "./view";

const hasNodes = (): boolean => useDraft.getState().selection.nodes.length > 0;

function selectedFragment(): Flow {
  const { flow, selection } = useDraft.getState();
  return fragmentOf(flow, selection.nodes);
}

/** Adds a fragment as near to the wanted corner as is free, and selects it. */
function insert(types: NodeTypes, view: View, fragment: Flow, taken: string[], corner: (bounds: Box) => Point): void {
  const { flow } = useDraft.getState();
  const bounds = boundsOf([...boxesOf(fragment, types).values()]) ?? { x: 0, y: 0, width: 0, height: 0 };
  const [x, y] = freePlace([...view.boxes().values()], corner(bounds), bounds.width, bounds.height);
  const next = withFragment(flow, fragment, idMaker(taken), [x - bounds.x, y - bounds.y]);
  edit(() => next);
  select({ nodes: next.nodes.slice(flow.nodes.length).map((node) => node.id) });
  view.reveal();
}

function orRefuse(verb: string, work: () => void): void {
  try {
    work();
  } catch (error) {
    toast(`Nothing was ${verb}: ${(error as Error).message}.`, "bad");
  }
}

function paste(types: NodeTypes, view: View, text: string): void {
  orRefuse("pasted", () => {
    const { flow } = useDraft.getState();
    const fragment = readFragment(text);
    // A node that was cut from this flow comes back as itself, and keeps the records that wait in it.
    const taken = fragment.id === flow.id ? draftIds(flow, types) : takenIds(flow, types);
    const copies = fragment.nodes.some((node) => taken.includes(node.id));
    const [x, y] = view.centre();
    insert(types, view, fragment, copies ? takenIds(flow, types) : taken, ({ width, height }) => [x - width / 2, y - height / 2]);
  });
}

function duplicate(types: NodeTypes, view: View): void {
  const taken = takenIds(useDraft.getState().flow, types);
  orRefuse("duplicated", () => insert(types, view, selectedFragment(), taken, ({ x, y }) => [x, y]));
}

function afterCopy(cut: boolean): void {
  if (cut) runAction("delete");
  else toast(`Copied ${counted(useDraft.getState().selection.nodes.length, "node")}.`);
}

/** A page may use the clipboard by itself only over HTTPS or on this machine, and with leave. The keys always work. */
async function withClipboard(keys: string, work: () => Promise<void>): Promise<void> {
  await work().catch(() =>
    toast(`The browser keeps the clipboard from this page. Press ${keysText(keys)} on the canvas.`, "warn"),
  );
}

/** Copies, cuts, pastes and duplicates nodes, as a flow's JSON. */
export function useClipboard(): void {
  const types = useNodeTypes();
  const view = useView();
  const actions = useMemo((): Action[] => {
    const copy = (keys: string, cut: boolean) => () =>
      withClipboard(keys, async () => {
        await navigator.clipboard.writeText(jsonText(selectedFragment(), 2));
        afterCopy(cut);
      });
    const read = () => withClipboard("Mod+V", async () => paste(types, view, await navigator.clipboard.readText()));
    const shared = { onCanvas: true, browserKeys: true, enabled: hasNodes };
    return [
      { ...shared, id: "copy", title: "Copy", icon: Copy, keys: ["Mod+C"], run: copy("Mod+C", false) },
      {
        ...shared,
        id: "cut",
        needs: "subscriptions.edit",
        title: "Cut",
        icon: Scissors,
        keys: ["Mod+X"],
        run: copy("Mod+X", true),
      },
      {
        ...shared,
        id: "paste",
        needs: "subscriptions.edit",
        title: "Paste",
        icon: ClipboardPaste,
        keys: ["Mod+V"],
        enabled: undefined,
        run: read,
      },
      {
        ...shared,
        id: "duplicate",
        needs: "subscriptions.edit",
        title: "Duplicate",
        icon: CopyPlus,
        keys: ["Mod+D"],
        browserKeys: false,
        run: () => duplicate(types, view),
      },
    ];
  }, [types, view]);
  useActions(actions);

  useEffect(() => {
    const handle = (event: ClipboardEvent): void => {
      const focused = document.activeElement;
      if (!event.clipboardData || event.defaultPrevented || !isOnCanvas(focused) || isInDialog(focused)) return;
      if (event.type === "paste") {
        const text = event.clipboardData.getData("text/plain");
        if (!text || !may("subscriptions.edit")) return;
        paste(types, view, text);
      } else {
        const copiesText = focused === document.body && !getSelection()?.isCollapsed;
        if (!hasNodes() || copiesText) return;
        event.clipboardData.setData("text/plain", jsonText(selectedFragment(), 2));
        afterCopy(event.type === "cut");
      }
      event.preventDefault();
    };
    const listening = new AbortController();
    for (const name of ["copy", "cut", "paste"] as const) document.addEventListener(name, handle, { signal: listening.signal });
    return () => listening.abort();
  }, [types, view]);
}
