import { LoaderCircle, type LucideIcon } from "lucide-react";
import { Tooltip } from "radix-ui";
import type { ComponentProps, ReactElement, ReactNode } from "react";
import { type Permission, useMay } from "./permissions";

interface ButtonProps extends ComponentProps<"button"> {
  look?: "plain" | "quiet" | "primary" | "danger";
  icon?: LucideIcon;
  /** Shows that the button's work is under way, and takes no second press. */
  busy?: boolean;
  /** A role without this permission does not get the button. */
  needs?: Permission;
}

export function Button({ look = "plain", icon: Icon, busy, needs, disabled, className = "", children, ...rest }: ButtonProps) {
  if (!useMay(needs)) return null;
  return (
    <button type="button" className={`button ${look} ${className}`} disabled={disabled || busy} {...rest}>
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, keys, needs, ...rest }: ButtonProps & { icon: LucideIcon; label: string; keys?: string }) {
  if (!useMay(needs)) return null;
  return (
    <Tip text={label} keys={keys}>
      <Button look="quiet" className="square" aria-label={label} {...rest} />
    </Tip>
  );
}

export function Tip({ text, keys, children }: { text: ReactNode; keys?: string; children: ReactElement }) {
  return (
    <Tooltip.Root disableHoverableContent>
      {/* A tip that opened with each dialog's first focus would swallow its Escape. */}
      <Tooltip.Trigger asChild onFocus={(event) => event.preventDefault()}>
        {children}
      </Tooltip.Trigger>
      <Tooltip.Portal>
        <Tooltip.Content className="tip" sideOffset={6} collisionPadding={8}>
          {text}
          {keys && <kbd>{keys}</kbd>}
        </Tooltip.Content>
      </Tooltip.Portal>
    </Tooltip.Root>
  );
}
