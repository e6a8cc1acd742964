import { describe, expect, test } from "vitest";
import { jsonText } from "../../api/json";
import { wireId } from "../model";
import { search } from "./choices";
import { idMaker, spliced, without } from "./edits";
import { elementMaker, handleId, pinOfHandle } from "./elements";
import { fragmentOf, readFragment, withFragment } from "./fragment";
import { loadLayout } from "./layout";
import { boxesOf, neighbour } from "./shapes";
import { refusal } from "./wiring";

const plain = { inputs: [{ name: "Input" }], outputs: [{ name: "Output" }], traits: {} };
const types = new Map([
  ["in", { ...plain, title: "In", inputs: [] }],
  ["log", { ...plain, title: "Log" }],
  ["queue", { ...plain, title: "Queue", traits: { queues: true } }],
  ["retry", { ...plain, title: "Retry", outputs: [{ name: "Output" }, { name: "MaxRetries", failure: true }] }],
]);

/** A node's type is its id without digits; a wire is "a>b" or "a.Pin>b". */
function flowOf(ids, wires = [], layout = {}) {
  return {
    format: 1,
    id: "flow",
    name: "Flow",
    nodes: ids.map((id) => ({ id, type: id.replace(/\d+/, "") })),
    wires: wires
      .map((text) => text.split(">"))
      .map(([from, to]) => ({ from: from.includes(".") ? from : `${from}.Output`, to: `${to}.Input` })),
    layout,
  };
}

function overlapping(flow) {
  const boxes = [...boxesOf(flow, types).values()];
  const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  return boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b)));
}

describe("wiring", () => {
  const flow = flowOf(["in", "queue", "log1", "log2", "odd"], ["in.output>queue", "queue>log1", "log1>log2"]);
  const why = (from, to) =>
    refusal(flow, types, { node: to, pin: "Input", side: "inputs" }, { node: from, pin: "Output", side: "outputs" });

  test("a cycle needs a Queue", () => {
    expect(why("log2", "log1")).toMatch("cycle");
    expect(why("log1", "log1")).toMatch("cycle");
    expect(why("log2", "queue")).toBeUndefined();
    expect(why("queue", "queue")).toBeUndefined();
  });

  test("other refusals name their cause", () => {
    expect(why("in", "queue")).toMatch("already wired");
    expect(why("log2", "in")).toBe("In has no input.");
    expect(why("log2", "odd")).toMatch("unknown type");
  });
});

describe("edits", () => {
  test("ids stay short and are never given twice", () => {
    const newId = idMaker(["queue", "queue-2", "x".repeat(64)]);
    expect(["queue", "queue-2", "log", "log"].map(newId)).toEqual(["queue-3", "queue-4", "log", "log-2"]);
    expect(newId("x".repeat(64)).length).toBeLessThanOrEqual(64);
  });

  test("a splice keeps the order of a pin's wires, and makes room", () => {
    const layout = { in: [0, 0], log1: [280, 0], log2: [280, 150], queue: [130, 0] };
    const flow = flowOf(["in", "log1", "log2", "queue"], ["in>log1", "in>log2"], layout);
    const after = spliced(flow, types, "queue", flow.wires[0]);
    expect(after.wires.map(wireId)).toEqual(["in.Output>queue.Input", "queue.Output>log1.Input", "in.Output>log2.Input"]);
    expect(after.layout).toEqual({ in: [0, 0], queue: [280, 0], log1: [560, 0], log2: [560, 150] });
  });

  test("a deleted node takes its wires and its place along", () => {
    const flow = flowOf(["in", "log"], ["in>log"], { in: [0, 0], log: [280, 0] });
    expect(without(flow, { nodes: ["log"], wires: [] })).toEqual(flowOf(["in"], [], { in: [0, 0] }));
  });
});

describe("fragments", () => {
  test("a pasted copy is wired within itself alone", () => {
    const flow = flowOf(["in", "queue", "log"], ["in>queue", "queue>log"], { in: [0, 0], queue: [280, 0], log: [560, 0] });
    const copy = readFragment(jsonText(fragmentOf(flow, ["queue", "log"])));
    const after = withFragment(flow, copy, idMaker(["in", "queue", "log"]), [0, 200]);
    expect(after.wires.slice(2)).toEqual([{ from: "queue-2.Output", to: "log-2.Input" }]);
    expect(after.layout["log-2"]).toEqual([560, 200]);
  });

  test.each([
    ["hello", "not a flow's JSON"],
    ['{"id": 7}', "no nodes"],
    ['{"nodes": [3]}', "malformed"],
    [jsonText(flowOf(["log", "log"])), "repeats an id"],
    [jsonText(flowOf(["log"], ["log>gone"])), "gone.Input"],
    [jsonText({ ...flowOf(["log"]), format: 2 }), "newer"],
  ])("%s is refused", (text, reason) => {
    expect(() => readFragment(text)).toThrow(reason);
  });
});

describe("layout", async () => {
  const layOut = await loadLayout(types);

  test("the main line is straight and the failure branch is below, in whatever order they are written", () => {
    const flow = flowOf(
      ["log2", "log1", "retry", "queue", "in"],
      ["retry.MaxRetries>log2", "retry>log1", "queue>retry", "in>queue"],
    );
    expect(layOut(flow).layout).toEqual({ in: [0, 0], queue: [280, 0], retry: [560, 0], log1: [840, 0], log2: [840, 150] });
  });

  test("placed nodes stay, and the others go under them", () => {
    const { layout } = layOut(flowOf(["in", "constructor"], ["in>constructor"], { in: [500, 500] }));
    expect(layout).toEqual({ in: [500, 500], constructor: [500, 680] });
  });

  test("no node of a random graph covers another", () => {
    let seed = 7;
    const below = (limit) => {
      seed = (seed * 48271) % 2147483647;
      return seed % limit;
    };
    for (let round = 0; round < 20; round++) {
      const ids = Array.from({ length: 16 }, (_, index) => `${below(2) ? "log" : "retry"}${index}`);
      const flow = layOut(
        flowOf(
          ids,
          ids.map(() => `${ids[below(16)]}>${ids[below(16)]}`),
        ),
      );
      expect(Object.keys(flow.layout)).toHaveLength(16);
      expect(overlapping(flow)).toEqual([]);
    }
  });

  test("an arrow key prefers the node in line", () => {
    const boxes = boxesOf(flowOf(["in", "log1", "log2"], [], { in: [0, 0], log1: [200, 150], log2: [400, 0] }), types);
    const next = (step) => neighbour(boxes, boxes.get("in"), step);
    expect([next([1, 0]), next([0, 1]), next([-1, 0])]).toEqual(["log2", "log1", undefined]);
  });
});

describe("elements", () => {
  const nothing = { nodes: [], wires: [] };
  const flow = flowOf(["in", "log"], ["in>log"], { in: [0, 0], log: [280, 0] });

  test("typing changes none, and a move changes one", () => {
    const elementsOf = elementMaker(types);
    const first = elementsOf(flow, nothing);
    const typed = { ...flow, nodes: [flow.nodes[0], { ...flow.nodes[1], name: "Note", config: { Message: "hi" } }] };
    expect(elementsOf(typed, nothing)).toBe(first);
    const { nodes, edges } = elementsOf({ ...typed, layout: { ...flow.layout, log: [300, 0] } }, nothing);
    expect(nodes.map((node, index) => node === first.nodes[index])).toEqual([true, false]);
    expect(edges).toBe(first.edges);
  });

  test("wires to missing pins and nodes are drawn", () => {
    const broken = flowOf(["in", "log"], ["in.Gone>log", "in>nobody"], flow.layout);
    expect(elementMaker(types)(broken, nothing).edges.map((edge) => edge.data.look)).toEqual(["broken", "broken"]);
    expect(overlapping(broken)).toEqual([]);
  });

  test.each(['Over "100"', "a-45-b", "größer 🙂"])("the pin %s has a handle that is safe in a selector", (name) => {
    expect(handleId(name)).toMatch(/^[\w-]+$/);
    expect(pinOfHandle(handleId(name))).toBe(name);
  });
});

test("a search puts names before hints", () => {
  const choices = [
    { title: "Retry", hint: "Keeps a queue of failures" },
    { title: "Priority queue" },
    { title: "Queue" },
    { title: "Log" },
  ];
  expect(search(choices, "queue").map((choice) => choice.title)).toEqual(["Queue", "Priority queue", "Retry"]);
});
