import type { ReactNode } from "react";
import { Notice } from "./Notice";
import { type Permission, useMay } from "./permissions";

interface AccessProps {
  needs: Permission;
  children: ReactNode;
}

/** Shows its children only to a role that has the permission, and to others what is given in their place. */
export function Allowed({ needs, otherwise, children }: AccessProps & { otherwise?: ReactNode }) {
  return useMay(needs) ? children : otherwise;
}

/** Its fields can be read by all, and changed only with the permission. It takes no part in the layout. */
export function Editable({ needs, children }: AccessProps) {
  return (
    <fieldset className="editable" role="none" disabled={!useMay(needs)}>
      {children}
    </fieldset>
  );
}

export function PayloadsHidden() {
  return <Notice tone="neutral">Your role does not show payloads.</Notice>;
}
