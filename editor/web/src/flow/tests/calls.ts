import { api, body, sendText } from "../../api/client";
import { type Stored, statusOf, tagOf } from "../draft/calls";

/** A flow with no tests has no text and no tag. */
export async function getTests(id: string): Promise<Stored> {
  try {
    const { data = "", response } = await api.GET("/api/flows/{id}/tests", { params: { path: { id } }, parseAs: "text" });
    return { text: data, tag: tagOf(response) };
  } catch (error) {
    if (statusOf(error) === 404) return { text: "", tag: "" };
    throw error;
  }
}

/** Saving no text deletes the tests. */
export async function putTests(id: string, { text, tag }: Stored): Promise<Stored> {
  const params = { path: { id }, header: { "If-Match": tag || undefined } };
  try {
    if (!text.trim()) {
      if (tag) await api.DELETE("/api/flows/{id}/tests", { params });
      return { text: "", tag: "" };
    }
    const { data, response } = await api.PUT("/api/flows/{id}/tests", { params, ...sendText(text) });
    return { text: data?.file ?? text, tag: tagOf(response) };
  } catch (error) {
    if (![412, 428].includes(statusOf(error))) throw error;
    throw new Error("These tests were changed elsewhere. Copy what you need from here, and open this window again.");
  }
}

export const runTests = async (id: string) =>
  (await body(api.POST("/api/flows/{id}/tests/run", { params: { path: { id } } }))).items;
