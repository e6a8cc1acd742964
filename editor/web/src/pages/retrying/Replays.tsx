import { useMutation, useQuery } from "@tanstack/react-query";
import { Gauge, History, Pause, Play } from "lucide-react";
import { api, body, type Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/confirm";
import { Dialog } from "../../ui/Dialog";
import { count, counted } from "../../ui/format";
import { Badge, ErrorNotice, Notice, type Tone } from "../../ui/Notice";
import { Empty } from "../../ui/Page";
import { Time } from "../../ui/Time";
import { useParam } from "../../ui/useParam";
import { historyKey, refreshHistory } from "../records/history";
import { timeAtRate } from "./ReplayDialog";

type Replay = Schemas["Replay"];

const recentMilliseconds = 12 * 3600_000;
const tones: Record<Replay["state"], Tone> = { Running: "accent", Paused: "warn", Done: "good", Cancelled: "neutral" };

const isUnfinished = ({ state }: Replay): boolean => state === "Running" || state === "Paused";
const isRecent = ({ createdAt }: Replay): boolean => Date.now() - Date.parse(createdAt) < recentMilliseconds;

function useReplays() {
  return useQuery({
    queryKey: [historyKey, "replays"],
    queryFn: async () => (await body(api.GET("/api/replays"))).items,
    refetchInterval: ({ state }) => (state.data?.some((replay) => replay.state === "Running") ? 500 : 3000),
  });
}

/** Every unfinished replay and, with `recent`, the result of the last one. */
export function CurrentReplays({ recent }: { recent?: boolean }) {
  const { data = [] } = useReplays();
  const shown = data.filter((replay, at) => isUnfinished(replay) || (recent && at === 0 && isRecent(replay)));
  return shown.length > 0 && <ReplayList label="Current replays" replays={shown} />;
}

/** A button, and the drawer that it opens. */
export function AllReplays() {
  const [open, setOpen] = useParam("replays");
  const { data, error } = useReplays();
  return (
    <>
      <Button icon={History} onClick={() => setOpen("all")}>
        Replays
      </Button>
      {open && (
        <Dialog title="Replays" shape="drawer" onClose={() => setOpen("")}>
          <ErrorNotice error={error} />
          {data?.length === 0 && (
            <Empty icon={Gauge} title="No replays yet">
              Choose Replay on a cause or a selection to send its records again at a pace.
            </Empty>
          )}
          {!!data?.length && <ReplayList label="All replays" replays={data} />}
        </Dialog>
      )}
    </>
  );
}

function ReplayList({ label, replays }: { label: string; replays: Replay[] }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <ul className="replays" aria-label={label} tabIndex={0}>
      {replays.map((replay) => (
        <ReplayItem key={replay.id} replay={replay} />
      ))}
    </ul>
  );
}

function figures({ state, total, done, succeeded, failed, skipped, ratePerSecond }: Replay): string {
  const paced = state === "Running" && ratePerSecond > 0;
  const parts = [
    `${count(succeeded)} succeeded`,
    failed > 0 && `${count(failed)} failed`,
    skipped > 0 && `${count(skipped)} skipped`,
    paced && `about ${timeAtRate(total - done, ratePerSecond)} left at ${ratePerSecond} a second`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function ReplayItem({ replay }: { replay: Replay }) {
  const { state, total, done, failed, message, reason, createdAt } = replay;
  const tone = state === "Done" && failed > 0 ? "warn" : tones[state];
  return (
    <li className={`tone-${tone}`}>
      <div className="row">
        <Badge tone={tone}>{state}</Badge>
        <strong>Replay of {counted(total, "record")}</strong>
        <span className="muted grow clip" title={reason}>
          <Time at={createdAt} />
          {reason && ` · ${reason}`}
        </span>
        {isUnfinished(replay) && <Controls replay={replay} />}
      </div>
      <progress className="progress" aria-label="Progress" value={done} max={total} />
      <div className="row number">
        <span className="muted grow">{figures(replay)}</span>
        {count(done)} of {count(total)}
      </div>
      {state === "Paused" && message && (
        <Notice tone="warn">It paused by itself: {message}. Resume it once a single retry succeeds.</Notice>
      )}
    </li>
  );
}

function Controls({ replay: { id, state, total, done } }: { replay: Replay }) {
  const params = { path: { id } };
  const paused = state === "Paused";
  const toggle = useMutation({
    mutationFn: () => api.POST(`/api/replays/{id}/${paused ? "resume" : "pause"}`, { params }),
    onSettled: refreshHistory,
  });
  const cancel = useMutation({ mutationFn: () => api.DELETE("/api/replays/{id}", { params }), onSettled: refreshHistory });
  async function askToCancel(): Promise<void> {
    const text = `What it has not sent, now ${counted(total - done, "record")}, stays as it is and can be replayed later.`;
    if (await confirm({ title: "End this replay?", text, action: "End the replay" })) cancel.mutate();
  }
  return (
    <>
      <Button needs="exchanges.operate" icon={paused ? Play : Pause} onClick={() => toggle.mutate()}>
        {paused ? "Resume" : "Pause"}
      </Button>
      <Button needs="exchanges.operate" onClick={askToCancel}>
        Cancel…
      </Button>
    </>
  );
}
