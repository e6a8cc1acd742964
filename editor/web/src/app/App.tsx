import { QueryClientProvider } from "@tanstack/react-query";
import { Compass } from "lucide-react";
import { Tooltip } from "radix-ui";
import { lazy, Suspense } from "react";
import { Link, Route, Router, Switch } from "wouter";
import { queryClient } from "../api/client";
import { Landing } from "../demo/Landing";
import { SessionGate } from "../session/SessionGate";
import { Confirmations } from "../ui/confirm";
import { Empty, Loading, Page } from "../ui/Page";
import { Toasts } from "../ui/toast";
import { basePath } from "./page";
import { Shell } from "./Shell";
import { sections } from "./sections";

const FlowPage = lazy(() => import("../flow/FlowPage"));

export function App() {
  return (
    <QueryClientProvider client={queryClient}>
      <Tooltip.Provider delayDuration={400}>
        <Router base={basePath}>
          <SessionGate>
            <Shell>
              <Suspense fallback={<Loading />}>
                <Pages />
              </Suspense>
            </Shell>
          </SessionGate>
          <Confirmations />
          <Toasts />
        </Router>
      </Tooltip.Provider>
    </QueryClientProvider>
  );
}

function Pages() {
  return (
    <Switch>
      <Route path="/">
        <Landing />
      </Route>
      <Route path="/flows/:id">{({ id }) => <FlowPage key={id} id={id} />}</Route>
      {sections.map(({ path, page: SectionPage }) => (
        <Route key={path} path={`${path}/*?`}>
          <SectionPage />
        </Route>
      ))}
      <Route>
        <Page title="Not found">
          <Empty icon={Compass} title="There is no page at this address">
            <Link to="/flows">Go to your flows</Link>
          </Empty>
        </Page>
      </Route>
    </Switch>
  );
}
