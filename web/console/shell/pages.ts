import * as icons from "lucide-react";
import type { ComponentType } from "react";
import { may } from "../api/roles";
import type { Call } from "../api/types";
import { t } from "../language";
import { Audit } from "../pages/Audit";
import { Access } from "../pages/access/Access";
import { Agents } from "../pages/agents/Agents";
import { Caller } from "../pages/agents/Caller";
import { Alerts } from "../pages/alerts/Alerts";
import { Clients } from "../pages/clients/Clients";
import { Why } from "../pages/clients/Why";
import { Key } from "../pages/keys/Key";
import { Keys } from "../pages/keys/Keys";
import { Spend } from "../pages/keys/Spend";
import { Nodes } from "../pages/nodes/Nodes";
import { Overview } from "../pages/overview/Overview";
import { FetchedPolicy } from "../pages/policy/FetchedPolicy";
import { Promos } from "../pages/promos/Promos";
import { Reports } from "../pages/Reports";
import { Reference } from "../pages/reference/Reference";
import { Route } from "../pages/routes/Route";
import { Routes } from "../pages/routes/Routes";

export interface Entry {
  page: string;
  title: string;
  icon: icons.LucideIcon;
  needs?: Call;
  view: ComponentType;
  /** Pages about one thing, which are reached from this one. */
  beneath?: Record<string, ComponentType>;
}

const sections = (): [string, Entry[]][] => [
  [
    t("Traffic"),
    [
      { page: "", title: t("Overview"), icon: icons.Activity, needs: "GET /overview", view: Overview },
      {
        page: "routes",
        title: t("Routes and tides"),
        icon: icons.Waves,
        needs: "GET /routes",
        view: Routes,
        beneath: { route: Route },
      },
      { page: "promos", title: t("Promos"), icon: icons.CalendarDays, needs: "GET /promos", view: Promos },
      {
        page: "clients",
        title: t("Clients"),
        icon: icons.Users,
        needs: "GET /clients",
        view: Clients,
        beneath: { why: Why },
      },
    ],
  ],
  [
    "LLM",
    [
      { page: "keys", title: t("Keys"), icon: icons.KeyRound, needs: "GET /keys", view: Keys, beneath: { key: Key } },
      { page: "spend", title: t("Spend"), icon: icons.Coins, needs: "GET /spend", view: Spend },
      {
        page: "agents",
        title: t("Agents"),
        icon: icons.Bot,
        needs: "GET /agents/routes",
        view: Agents,
        beneath: { caller: Caller },
      },
    ],
  ],
  [
    t("Operations"),
    [
      { page: "policy", title: t("Policy"), icon: icons.FileCode, needs: "GET /policy", view: FetchedPolicy },
      { page: "nodes", title: t("Nodes"), icon: icons.Server, needs: "GET /nodes", view: Nodes },
      { page: "alerts", title: t("Alerts"), icon: icons.Bell, needs: "GET /alerts", view: Alerts },
      { page: "reports", title: t("Reports"), icon: icons.ChartColumn, needs: "GET /reports", view: Reports },
      { page: "audit", title: t("Audit"), icon: icons.ScrollText, needs: "GET /audit", view: Audit },
      { page: "access", title: t("Access"), icon: icons.ShieldCheck, needs: "GET /users", view: Access },
      { page: "reference", title: t("API reference"), icon: icons.BookOpen, view: Reference },
    ],
  ],
];

/** The menu, as far as this user's role may see it. */
export const menu = () =>
  sections()
    .map(([title, entries]) => ({ title, entries: entries.filter(({ needs }) => !needs || may(needs)) }))
    .filter(({ entries }) => entries.length > 0);

export function findPage(page: string): { entry: Entry; view: ComponentType } | undefined {
  for (const entry of menu().flatMap(({ entries }) => entries)) {
    // A role that may not see the overview starts on the first page that it may see.
    if (page === entry.page || page === "") return { entry, view: entry.view };
    const [, view] = Object.entries(entry.beneath ?? {}).find(([name]) => name === page) ?? [];
    if (view) return { entry, view };
  }
}
