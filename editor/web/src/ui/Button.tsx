import { LoaderCircle, type LucideIcon } from "lucide-react";
import { Tooltip } from "radix-ui";
import type { ComponentProps, ReactElement, ReactNode } from "react";

interface ButtonProps extends ComponentProps<"button"> {
  look?: "plain" | "quiet" | "primary" | "danger";
  icon?: LucideIcon;
  /** Shows that the button's work is under way, and takes no second press. */
  busy?: boolean;
}

export function Button({ look = "plain", icon: Icon, busy, disabled, className = "", children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={`button ${look} ${className}`} disabled={disabled || busy} {...rest}>
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, keys, ...rest }: ButtonProps & { icon: LucideIcon; label: string; keys?: string }) {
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
