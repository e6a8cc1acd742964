import "./shell.css";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { DemoBar } from "../demo/DemoBar";
import { AccountMenu } from "../session/AccountMenu";
import logo from "./logo.svg";
import { sections } from "./sections";
import { ThemeMenu } from "./ThemeMenu";

export function Shell({ children }: { children: ReactNode }) {
  const [location] = useLocation();
  return (
    <div className="shell">
      <header className="shell-bar">
        <Link to="/flows" className="shell-brand">
          <img src={logo} alt="" width={22} height={22} />
          Pinflow
        </Link>
        <nav aria-label="Pages" className="shell-nav">
          {sections.map(({ path, title }) => (
            <Link key={path} to={path} aria-current={location.startsWith(path) ? "page" : undefined}>
              {title}
            </Link>
          ))}
        </nav>
        <ThemeMenu />
        <AccountMenu />
      </header>
      <DemoBar />
      <main className="shell-main">{children}</main>
    </div>
  );
}
