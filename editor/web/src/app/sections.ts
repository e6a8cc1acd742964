import { type ComponentType, lazy } from "react";

export interface Section {
  path: string;
  title: string;
  /** It also gets every address below the path. */
  page: ComponentType;
}

/** The pages of the main navigation, in its order. */
export const sections: Section[] = [
  { path: "/flows", title: "Flows", page: lazy(() => import("../pages/flows/FlowsPage")) },
  { path: "/deadletters", title: "Dead letters", page: lazy(() => import("../pages/deadletters/DeadLettersPage")) },
  { path: "/exchanges", title: "Exchanges", page: lazy(() => import("../pages/exchanges/ExchangesPage")) },
  { path: "/scheduled", title: "Scheduled retries", page: lazy(() => import("../pages/scheduled/ScheduledPage")) },
  { path: "/policies", title: "Retry policies", page: lazy(() => import("../pages/policies/PoliciesPage")) },
  { path: "/webhooks", title: "Webhooks", page: lazy(() => import("../pages/webhooks/WebhooksPage")) },
  { path: "/schedules", title: "Schedules", page: lazy(() => import("../pages/schedules/SchedulesPage")) },
  { path: "/audit", title: "Audit", page: lazy(() => import("../pages/audit/AuditPage")) },
  { path: "/settings", title: "Settings", page: lazy(() => import("../pages/settings/SettingsPage")) },
];
