import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { api, body } from "../../api/client";
import { policiesKey } from "../../pages/policies/calls";
import { failuresAddress } from "../../pages/policies/model";
import { ResetButton } from "../../pages/policies/ResetButton";
import { counted } from "../../ui/format";
import { Notice } from "../../ui/Notice";
import { Time } from "../../ui/Time";
import { useLive } from "./store";

/** A banner for each spent budget. The server is asked only while a node raises an alarm. */
export function SpentBudgets({ flow }: { flow: string }) {
  const alarmed = useLive(({ status }) =>
    Object.values(status?.nodes ?? {}).some(({ details }) => details?.some(({ alarm }) => alarm)),
  );
  return alarmed && <Banners flow={flow} />;
}

function Banners({ flow }: { flow: string }) {
  const { data: budgets } = useQuery({
    queryKey: [policiesKey, "budgets", flow],
    queryFn: async () => (await body(api.GET("/api/flows/{id}/budgets", { params: { path: { id: flow } } }))).items,
    refetchInterval: 2000,
    gcTime: 0,
  });
  return budgets?.map(
    (usage) =>
      usage.exhaustedAt && (
        <Notice key={`${usage.policy}/${usage.group}`} tone="warn" actions={<ResetButton usage={usage} />}>
          The retry budget of <strong>{usage.groupName}</strong> ran out <Time at={usage.exhaustedAt} />, after{" "}
          {counted(usage.used, "retry", "retries")}. Such failures get no retry until a record succeeds or you reset it.{" "}
          <Link to={failuresAddress(usage)}>See the failures</Link>
        </Notice>
      ),
  );
}
