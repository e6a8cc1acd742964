import { useCallback, useMemo, useState } from "react";
import { useParam } from "../../ui/useParam";
import { useActions } from "../actions";
import { TestsDialog } from "../tests/TestsDialog";
import { DeleteDialog } from "./DeleteDialog";
import { DeployDialog } from "./DeployDialog";
import { type DialogName, flowActions } from "./flowActions";
import { ImportDialog } from "./ImportDialog";
import { JsonDialog } from "./JsonDialog";
import { RevisionsDialog } from "./RevisionsDialog";
import { SettingsDialog } from "./SettingsDialog";
import type { Saver } from "./saver";
import { useFileDrop } from "./useFileDrop";

/** Offers the flow's actions, and shows the dialog that one of them has opened. */
export function FlowDialogs({ saver }: { saver: Saver }) {
  const [shown, setShown] = useState<{ name: DialogName; file?: File }>();
  const [revision] = useParam("revision");
  const [tests] = useParam("tests");
  useActions(useMemo(() => flowActions(saver, (name) => setShown({ name })), [saver]));
  useFileDrop(useCallback((file) => setShown((open) => open ?? { name: "import", file }), []));
  const close = (): void => setShown(undefined);
  switch (shown?.name) {
    case "deploy":
      return <DeployDialog saver={saver} onClose={close} />;
    case "settings":
      return <SettingsDialog onClose={close} />;
    case "json":
      return <JsonDialog saver={saver} onClose={close} />;
    case "import":
      return <ImportDialog file={shown.file} onClose={close} />;
    case "delete":
      return <DeleteDialog saver={saver} onClose={close} />;
    default:
      if (tests) return <TestsDialog saver={saver} />;
      return revision ? <RevisionsDialog id={saver.id} /> : null;
  }
}
