import { X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../../ui/Button";
import { runAction } from "../actions";
import { select } from "../draft/store";

function close(): void {
  runAction("focus-canvas");
  select({});
}

export function Head({ icon, detail, children }: { icon: ReactNode; detail: string; children: ReactNode }) {
  return (
    <div className="panel-head">
      <span className="panel-icon">{icon}</span>
      <div className="grow">
        {children}
        <p className="panel-detail">{detail}</p>
      </div>
      <IconButton label="Close the panel" icon={X} onClick={close} />
    </div>
  );
}

export function Body({ children }: { children: ReactNode }) {
  return <div className="panel-body">{children}</div>;
}
