import { Gauge, RotateCw } from "lucide-react";
import { useEffect } from "react";
import { create } from "zustand";
import { Button } from "../../ui/Button";
import { BulkRetryDialog } from "./BulkRetryDialog";
import { ReplayDialog } from "./ReplayDialog";
import type { Selected } from "./selected";

// It lives outside the lists, whose rows come and go while a dialog is open.
const useAsked = create<{ asked?: { selected: Selected; paced: boolean } }>(() => ({}));

export const askToRetry = (selected: Selected): void => useAsked.setState({ asked: { selected, paced: false } });
export const askToReplay = (selected: Selected): void => useAsked.setState({ asked: { selected, paced: true } });
const close = (): void => useAsked.setState({ asked: undefined });

/** Shows the dialog that askToRetry or askToReplay has asked for. */
export function RetryDialogs() {
  const { asked } = useAsked();
  useEffect(() => close, []);
  if (!asked) return null;
  const { selected, paced } = asked;
  if (paced) return <ReplayDialog selected={selected} onClose={close} />;
  return <BulkRetryDialog selected={selected} onReplay={() => askToReplay(selected)} onClose={close} />;
}

export function RetryButtons({ selected }: { selected: Selected }) {
  const disabled = selected.count === 0;
  return (
    <>
      <Button needs="exchanges.operate" icon={RotateCw} disabled={disabled} onClick={() => askToRetry(selected)}>
        Retry…
      </Button>
      <Button needs="exchanges.operate" icon={Gauge} disabled={disabled} onClick={() => askToReplay(selected)}>
        Replay…
      </Button>
    </>
  );
}
