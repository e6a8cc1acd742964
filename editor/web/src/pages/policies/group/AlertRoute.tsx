import { ChannelField } from "../../channels/ChannelField";
import type { Group } from "../model";
import { Segments } from "./inputs";

export type Route = Pick<Group, "alertMode" | "alertChannelId">;

interface AlertRouteProps {
  route: Route;
  /** The level that decides when this one does not. */
  above: "policy" | "group";
  error?: string;
  onChange: (route: Route) => void;
}

/** What one level says of a budget's alert. */
export function AlertRoute({ route: { alertMode = "Inherit", alertChannelId }, above, error, onChange }: AlertRouteProps) {
  return (
    <>
      <div className="row">
        <Segments
          label="Alert"
          choices={{ Inherit: `As the ${above} says`, Send: "Alert a channel", Silent: "Alert nobody" }}
          value={alertMode}
          onChange={(mode) => onChange({ alertMode: mode, alertChannelId: undefined })}
        />
      </div>
      {alertMode === "Send" && (
        <ChannelField
          label="Channel"
          none="Choose…"
          error={error}
          value={alertChannelId}
          onChange={(id) => onChange({ alertMode, alertChannelId: id })}
        />
      )}
    </>
  );
}
