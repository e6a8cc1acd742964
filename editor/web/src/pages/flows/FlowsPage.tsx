import "../pages.css";
import "./flows.css";
import { Plus, SearchX, Upload, Workflow } from "lucide-react";
import { lazy, Suspense, useCallback, useState } from "react";
import { useLocation } from "wouter";
import { useFileDrop } from "../../flow/draft/useFileDrop";
import { Allowed } from "../../ui/access";
import { Button } from "../../ui/Button";
import { counted } from "../../ui/format";
import { ErrorNotice } from "../../ui/Notice";
import { Empty, Loading, Page } from "../../ui/Page";
import { SearchBox } from "../../ui/SearchBox";
import { Table } from "../../ui/Table";
import { useParam } from "../../ui/useParam";
import { flowColumns } from "./columns";
import { NewFlowDialog } from "./NewFlowDialog";
import { type Template, TemplateCards } from "./Templates";
import { useFlows } from "./useFlows";

const ImportDialog = lazy(async () => ({ default: (await import("../../flow/draft/ImportDialog")).ImportDialog }));

export default function FlowsPage() {
  const [, navigate] = useLocation();
  const [q, setQ] = useParam("q");
  const flows = useFlows({ q, limit: 200 }, 2000);
  const [dialog, setDialog] = useState<"new" | "import" | File>();
  const [template, setTemplate] = useState<Template>();
  const close = (): void => {
    setDialog(undefined);
    setTemplate(undefined);
  };
  useFileDrop(useCallback((file) => setDialog((open) => open ?? file), []));
  const actions = (
    <>
      <Button needs="subscriptions.edit" icon={Upload} onClick={() => setDialog("import")}>
        Import
      </Button>
      <Button needs="subscriptions.edit" look="primary" icon={Plus} onClick={() => setDialog("new")}>
        New flow
      </Button>
    </>
  );
  const empty = flows.last !== undefined && flows.items.length === 0;
  const noneAtAll = empty && !q && !flows.isPlaceholderData;
  return (
    <Page title="Flows" actions={actions}>
      {!noneAtAll && (
        <div className="filter-bar">
          <SearchBox label="Search flows" value={q} onChange={setQ} />
          <span className="tally">{flows.last && counted(flows.total, "flow")}</span>
        </div>
      )}
      <ErrorNotice error={flows.error} />
      {flows.isPending && <Loading />}
      {noneAtAll && (
        <Empty icon={Workflow} title="No flows yet">
          <p>A flow takes records in, works on them and delivers them. Draw one, or drop a flow file on this page.</p>
          <Button needs="subscriptions.edit" icon={Plus} onClick={() => setDialog("new")}>
            Draw your first flow
          </Button>
        </Empty>
      )}
      {noneAtAll && (
        <Allowed needs="subscriptions.edit">
          <TemplateCards onChoose={setTemplate} />
        </Allowed>
      )}
      {empty && q && (
        <Empty icon={SearchX} title="No flow matches">
          <p>The search looks at names and ids.</p>
          <Button onClick={() => setQ("")}>Clear the search</Button>
        </Empty>
      )}
      {flows.items.length > 0 && (
        <Table
          key={q}
          label="Flows"
          columns={flowColumns}
          rows={flows.items}
          keyOf={({ id }) => id}
          rowHeight={54}
          onOpen={({ id }) => navigate(`/flows/${id}`)}
          onEnd={flows.more}
        />
      )}
      {(dialog === "new" || template) && <NewFlowDialog template={template} onClose={close} />}
      <Suspense>
        {dialog && dialog !== "new" && <ImportDialog file={dialog === "import" ? undefined : dialog} onClose={close} />}
      </Suspense>
    </Page>
  );
}
