import { Monitor, Moon, Sun } from "lucide-react";
import { IconButton } from "../ui/Button";
import { Menu, MenuItem } from "../ui/Menu";
import { chooseTheme, useTheme } from "./theme";

export function ThemeMenu() {
  const dark = useTheme((theme) => theme.dark);
  return (
    <Menu trigger={<IconButton label="Theme" icon={dark ? Moon : Sun} />}>
      <MenuItem icon={Sun} label="Light" onSelect={() => chooseTheme("light")} />
      <MenuItem icon={Moon} label="Dark" onSelect={() => chooseTheme("dark")} />
      <MenuItem icon={Monitor} label="As the system" onSelect={() => chooseTheme("system")} />
    </Menu>
  );
}
