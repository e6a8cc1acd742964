import { api } from "./client";

/** A flow's state as the text of the answer, so that its digits and order stay. */
export const stateQuery = (id: string) => ({
  queryKey: ["flow-state", id],
  async queryFn() {
    const { data = "", response } = await api.GET("/api/flows/{id}/state", { params: { path: { id } }, parseAs: "text" });
    return { etag: response.headers.get("ETag") ?? "", text: data };
  },
});
