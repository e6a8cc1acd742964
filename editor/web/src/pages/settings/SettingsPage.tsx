import "../pages.css";
import "./settings.css";
import type { ReactNode } from "react";
import { Link, Redirect, useLocation, useRoute } from "wouter";
import { Page } from "../../ui/Page";
import { ChannelList } from "../channels/ChannelList";
import { ChannelPage } from "../channels/ChannelPage";
import { AiProvider } from "./AiProvider";
import { Secrets } from "./Secrets";
import { globals, partners } from "./setKinds";
import { ValueSets } from "./ValueSets";

const tabs: { path: string; title: string; view: ReactNode }[] = [
  { path: "/settings/secrets", title: "Secrets", view: <Secrets /> },
  { path: "/settings/channels", title: "Channels", view: <ChannelList /> },
  { path: "/settings/globals", title: "Globals", view: <ValueSets key="globals" kind={globals} /> },
  { path: "/settings/partners", title: "Partners", view: <ValueSets key="partners" kind={partners} /> },
  { path: "/settings/ai", title: "AI", view: <AiProvider /> },
];

export default function SettingsPage() {
  const [location] = useLocation();
  const [, channel] = useRoute("/settings/channels/:id");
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
