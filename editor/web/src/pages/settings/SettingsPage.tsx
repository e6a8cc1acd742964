import "../pages.css";
import "./settings.css";
import type { ReactNode } from "react";
import { Link, Redirect, useLocation, useRoute } from "wouter";
import { Page } from "../../ui/Page";
import { type Permission, useGranted } from "../../ui/permissions";
import { ChannelList } from "../channels/ChannelList";
import { ChannelPage } from "../channels/ChannelPage";
import { Tokens } from "../team/Tokens";
import { Users } from "../team/Users";
import { AiProvider } from "./AiProvider";
import { Processes } from "./Processes";
import { Secrets } from "./Secrets";
import { globals, partners } from "./setKinds";
import { ValueSets } from "./ValueSets";

const allTabs: { path: string; title: string; view: ReactNode; needs?: Permission }[] = [
  { path: "/settings/secrets", title: "Secrets", view: <Secrets /> },
  { path: "/settings/channels", title: "Channels", view: <ChannelList /> },
  { path: "/settings/globals", title: "Globals", view: <ValueSets key="globals" kind={globals} /> },
  { path: "/settings/partners", title: "Partners", view: <ValueSets key="partners" kind={partners} /> },
  { path: "/settings/users", title: "Users", view: <Users />, needs: "access.manage" },
  { path: "/settings/tokens", title: "Tokens", view: <Tokens />, needs: "access.manage" },
  { path: "/settings/ai", title: "AI", view: <AiProvider /> },
  { path: "/settings/processes", title: "Processes", view: <Processes /> },
];

export default function SettingsPage() {
  const [location] = useLocation();
  const [, channel] = useRoute("/settings/channels/:id");
  const { permissions } = useGranted();
  const tabs = allTabs.filter(({ needs }) => !needs || permissions.includes(needs));
  if (channel) return <ChannelPage key={channel.id} id={channel.id} />;
  const current = tabs.find(({ path }) => path === location);
  if (!current) return <Redirect to="/settings/secrets" replace />;
  return (
    <Page title="Settings">
      <nav className="tabs" aria-label="Settings">
        {tabs.map((tab) => (
          <Link key={tab.path} to={tab.path} className="tab" aria-current={tab === current ? "page" : undefined}>
            {tab.title}
          </Link>
        ))}
      </nav>
      {current.view}
    </Page>
  );
}
