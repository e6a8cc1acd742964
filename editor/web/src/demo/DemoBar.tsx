import "./demo.css";
import { useMutation } from "@tanstack/react-query";
import { Switch } from "radix-ui";
import { Link } from "wouter";
import { api, body, queryClient } from "../api/client";
import { counted } from "../ui/format";
import { useMay } from "../ui/permissions";
import { DemoReplay } from "./DemoReplay";
import { demoKey, useDemo } from "./useDemo";

export function DemoBar() {
  const { data: demo } = useDemo();
  const flip = useMutation({
    mutationFn: (up: boolean) => body(api.PUT("/api/demo/partner", { body: { up } })),
    onSuccess: async (state) => {
      await queryClient.cancelQueries({ queryKey: demoKey });
      queryClient.setQueryData(demoKey, state);
    },
  });
  const mayOperate = useMay("subscriptions.operate");
  if (!demo?.exists) return null;
  return (
    <aside className={`demo-bar tone-${demo.partnerUp ? "accent" : "warn"}`} aria-label="Demo">
      <Link to={`/flows/${demo.flow}`}>Demo</Link>
      <span className="grow clip" role="status">
        {demo.partnerUp
          ? "Orders go to a partner that is often busy, and wait in the Retry until it takes them. Switch it off to see what happens."
          : "The partner is down. After its last retry, each order is kept as a dead letter. Switch it on to resume deliveries."}
      </span>
      {demo.deadLetters > 0 && (
        <Link to={`/deadletters?flow=${demo.flow}`} className="number">
          {counted(demo.deadLetters, "dead letter")}
        </Link>
      )}
      {demo.deadLetters > 0 && demo.partnerUp && demo.flow && <DemoReplay flow={demo.flow} />}
      <label className="row" htmlFor="demo-switch">
        {demo.partnerUp ? "Partner is up" : "Partner is down"}
      </label>
      <Switch.Root
        id="demo-switch"
        className="demo-switch"
        checked={demo.partnerUp}
        disabled={!mayOperate}
        onCheckedChange={(up) => flip.mutate(up)}
      >
        <Switch.Thumb />
      </Switch.Root>
    </aside>
  );
}
