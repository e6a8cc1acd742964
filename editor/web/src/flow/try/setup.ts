import { useState } from "react";
import type { Schemas } from "../../api/client";
import type { NodeType } from "../model";

export const outcomes = { succeeds: "Succeeds", failsOnce: "Fails once", fails: "Always fails" };

/** What the other side of a delivering node does. */
export interface Mock {
  outcome: keyof typeof outcomes;
  /** As typed; empty is the outcome's usual one. */
  status: string;
  text: string;
}

/** What the user has entered for a flow's tries. */
export interface Setup {
  node: string;
  payload: string;
  meta: string;
  mocks: Record<string, Mock>;
}

const initial: Setup = { node: "", payload: '{"id": 1}', meta: "", mocks: {} };
const plainMock: Mock = { outcome: "succeeds", status: "", text: "" };

export const isMocked = (type: NodeType | undefined): boolean =>
  Boolean(type && !type.traits.source && (type.traits.delivers || type.traits.connects));

export const mockOf = ({ mocks }: Setup, node: string): Mock => (Object.hasOwn(mocks, node) && mocks[node]) || plainMock;

export const usualStatus = ({ outcome }: Mock): number => (outcome === "succeeds" ? 200 : 503);

export function answersOf(mock: Mock, type: NodeType | undefined): Schemas["MockAnswer"][] {
  const { outcome, status, text } = mock;
  const succeeds = outcome === "succeeds";
  if (succeeds && !status && !text) return [];
  const plain = succeeds ? { body: text } : { failure: text || "The mock failed" };
  const answer = type?.traits.mockable ? { status: Number(status) || usualStatus(mock), body: text } : plain;
  return outcome === "failsOnce" ? [answer, {}] : [answer];
}

function remembered(key: string): Setup {
  try {
    return { ...initial, ...JSON.parse(localStorage.getItem(key) ?? "{}") };
  } catch {
    return initial;
  }
}

/** A flow's setup, which this browser remembers. */
export function useSetup(flow: string): [Setup, (change: Partial<Setup>) => void] {
  const key = `pinflow.try.${flow}`;
  const [setup, set] = useState(() => remembered(key));
  const change = (part: Partial<Setup>) => {
    const next = { ...setup, ...part };
    set(next);
    try {
      localStorage.setItem(key, JSON.stringify(next));
    } catch {
      // A sample too large to remember can still be tried.
    }
  };
  return [setup, change];
}
