import type { LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactElement, ReactNode } from "react";
import { type Permission, useMay } from "./permissions";

export function Menu({ trigger, children }: { trigger: ReactElement; children: ReactNode }) {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{trigger}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu" align="end" sideOffset={4} collisionPadding={8}>
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

interface MenuItemProps {
  label: string;
  icon?: LucideIcon;
  keys?: string;
  danger?: boolean;
  disabled?: boolean;
  /** A role without this permission does not get the item. */
  needs?: Permission;
  onSelect: () => void;
}

export function MenuItem({ label, icon: Icon, keys, danger, needs, ...rest }: MenuItemProps) {
  if (!useMay(needs)) return null;
  return (
    <DropdownMenu.Item className={danger ? "menu-item danger" : "menu-item"} {...rest}>
      {Icon && <Icon />}
      <span className="grow">{label}</span>
      {keys && <kbd>{keys}</kbd>}
    </DropdownMenu.Item>
  );
}

export function MenuLine() {
  return <DropdownMenu.Separator className="menu-line" />;
}
