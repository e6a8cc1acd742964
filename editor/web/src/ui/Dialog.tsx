import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactNode, useState } from "react";
import { IconButton } from "./Button";

interface DialogProps {
  title: string;
  /** A drawer slides over the right side at full height. */
  shape?: "narrow" | "wide" | "drawer";
  /** The buttons. With onSubmit, one of type "submit" also answers Enter in a field. */
  footer?: ReactNode;
  onSubmit?: () => void;
  onClose: () => void;
  children: ReactNode;
}

function focusFirstField(event: Event): void {
  const fields = ".dialog-body :is(input, textarea, select):enabled:not([readonly], [hidden], [type=file])";
  const field = (event.target as Element).querySelector<HTMLElement>(fields);
  if (!field) return;
  event.preventDefault();
  field.focus();
}

/** It is open for as long as it is rendered, and then gives the focus back. */
export function Dialog({ title, shape = "narrow", footer, onSubmit, onClose, children }: DialogProps) {
  const [opener] = useState(document.activeElement);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="overlay" />
        <Radix.Content
          asChild
          className={`dialog ${shape}`}
          aria-describedby={undefined}
          onOpenAutoFocus={focusFirstField}
          onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
        >
          <form
            onSubmit={(event) => {
              event.preventDefault();
              event.stopPropagation();
              onSubmit?.();
            }}
          >
            <div className="dialog-head">
              <Radix.Title className="grow clip">{title}</Radix.Title>
              <IconButton label="Close" icon={X} onClick={onClose} />
            </div>
            <div className="dialog-body stack">{children}</div>
            {footer && <div className="dialog-foot">{footer}</div>}
          </form>
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
