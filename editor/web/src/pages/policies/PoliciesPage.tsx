import "../pages.css";
import "./policies.css";
import { useQuery } from "@tanstack/react-query";
import { Compass } from "lucide-react";
import { type ReactNode, useId } from "react";
import { Link, Redirect, Route, Switch } from "wouter";
import { ApiError } from "../../api/client";
import { ErrorNotice } from "../../ui/Notice";
import { Empty, Loading, Page } from "../../ui/Page";
import { readPolicy, type StoredPolicy } from "./calls";
import { GroupPage } from "./GroupPage";
import { PolicyList } from "./PolicyList";
import { PolicyPage } from "./PolicyPage";

export default function PoliciesPage() {
  return (
    <Switch>
      <Route path="/policies" component={PolicyList} />
      <Route path="/policies/:id">
        {({ id }) => <Open key={id} id={id} view={(opened) => <PolicyPage opened={opened} />} />}
      </Route>
      <Route path="/policies/:id/new-group">
        {({ id }) => <Open key={`${id}/`} id={id} view={(opened) => <GroupPage opened={opened} />} />}
      </Route>
      <Route path="/policies/:id/groups/:group">
        {({ id, group }) => (
          <Open key={`${id}/${group}`} id={id} view={(opened) => <GroupPage opened={opened} groupId={group} />} />
        )}
      </Route>
      <Redirect to="/policies" replace />
    </Switch>
  );
}

function Open({ id, view }: { id: string; view: (opened: StoredPolicy) => ReactNode }) {
  // It is read once for each opening: an edit must name the version that it started from.
  const { data, error } = useQuery({
    queryKey: ["opened-policy", id, useId()],
    queryFn: () => readPolicy(id),
    staleTime: "static",
    gcTime: 0,
  });
  if (data) return view(data);
  if (!error) return <Loading />;
  return (
    <Page title="Retry policies">
      {error instanceof ApiError && error.failure.status === 404 ? (
        <Empty icon={Compass} title={`There is no policy “${id}”`}>
          <Link to="/policies">Go to your policies</Link>
        </Empty>
      ) : (
        <ErrorNotice error={error} />
      )}
    </Page>
  );
}
