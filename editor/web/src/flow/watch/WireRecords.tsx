import { Cable, Radio } from "lucide-react";
import { useState } from "react";
import { Button } from "../../ui/Button";
import { ErrorNotice } from "../../ui/Notice";
import { Empty } from "../../ui/Page";
import { Time } from "../../ui/Time";
import { type Wire, wireId } from "../model";
import { RecordPart } from "./RecordPart";
import { useWireSamples, type WireSample } from "./samples";

/** The last records on a wire, for the side panel. */
export function WireRecords({ wire }: { wire: Wire }) {
  return <Samples key={wireId(wire)} wire={wire} />;
}

function Samples({ wire }: { wire: Wire }) {
  const { samples: latest, deployed, error } = useWireSamples(wire);
  // Choosing a record holds the list still, since a busy wire replaces it each second.
  const [held, setHeld] = useState<{ samples: WireSample[]; chosen: WireSample }>();
  const samples = held?.samples ?? latest;
  const chosen = held?.chosen ?? samples[0];
  return (
    <section className="stack wire-records" aria-label="Last records">
      <ErrorNotice error={error} />
      {!chosen && deployed && (
        <Empty icon={Radio} title="Listening for records">
          Those that pass this wire from now on appear here. Send one to the flow.
        </Empty>
      )}
      {!chosen && !deployed && (
        <Empty icon={Cable} title="This wire is not deployed">
          Deploy the flow to see the records that pass it.
        </Empty>
      )}
      {chosen && (
        <>
          <div className="row sample-head">
            <h3 className="grow">Last records</h3>
            {held ? (
              <Button onClick={() => setHeld(undefined)}>Follow the newest</Button>
            ) : (
              <span className="muted">Newest first</span>
            )}
          </div>
          <ul className="sample-list">
            {samples.map((sample, place) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: the focus must stay in its place while records move through
              <li key={place}>
                <button
                  type="button"
                  className="row"
                  aria-pressed={sample === chosen}
                  onClick={() => setHeld({ samples, chosen: sample })}
                >
                  <code className="grow clip">{sample.payload.slice(0, 100) || "(empty)"}</code>
                  <Time at={sample.at} />
                </button>
              </li>
            ))}
          </ul>
          {chosen.truncated && <p className="muted">This record is large, so only its start is shown.</p>}
          <RecordPart label="Payload" text={chosen.payload} />
          {chosen.error && <RecordPart label="Error" text={chosen.error} />}
          <RecordPart label="Meta" text={chosen.meta} />
          <p className="muted clip">
            Record <code>{chosen.id}</code>
          </p>
        </>
      )}
    </section>
  );
}
