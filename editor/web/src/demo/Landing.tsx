import { Redirect } from "wouter";
import { Loading } from "../ui/Page";
import { useDemo } from "./useDemo";

/** Leads to the demo's canvas while there is one, and otherwise to the flows. */
export function Landing() {
  const { data, isPending } = useDemo();
  if (isPending) return <Loading />;
  return <Redirect to={data?.exists ? `/flows/${data.flow}` : "/flows"} replace />;
}
