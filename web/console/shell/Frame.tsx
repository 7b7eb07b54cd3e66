import { Burger, NavLink } from "@mantine/core";
import { useEffect, useRef, useState } from "react";
import type { Session } from "../api/client";
import { may } from "../api/roles";
import { t } from "../language";
import { Dialogs } from "../parts/Dialog";
import { Page } from "../parts/Page";
import { Empty } from "../parts/states";
import { Boundary } from "./Boundary";
import { Lookup } from "./Lookup";
import { link, place } from "./location";
import { findPage, menu } from "./pages";
import { Brand, Switches } from "./Switches";
import { UserMenu } from "./UserMenu";

function NoSuchPage() {
  return (
    <Page title={t("Not found")}>
      <Empty>{t("There is no such page, or your role may not see it.")}</Empty>
    </Page>
  );
}

export function Frame({ user }: { user: Session }) {
  const { page } = place.use();
  const [menuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  const found = findPage(page);
  const View = found?.view ?? NoSuchPage;

  // As after a page load: at the top, with the keyboard in the new content.
  const shown = useRef(page);
  useEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [page]);

  return (
    <div className="frame">
      <button type="button" className="skip" onClick={() => main.current?.focus()}>
        {t("Skip to the content")}
      </button>
      <header>
        <Burger
          size="sm"
          opened={menuOpen}
          aria-expanded={menuOpen}
          aria-label={t("Menu")}
          onClick={() => setMenuOpen(!menuOpen)}
        />
        <Brand />
        <div className="lookup">{may("GET /decisions") && <Lookup />}</div>
        <Switches />
        <UserMenu user={user} />
      </header>
      <nav aria-label={t("Menu")} data-open={menuOpen || undefined}>
        {menu().map(({ title, entries }) => (
          <div key={title}>
            <p>{title}</p>
            {entries.map(({ page, title, icon: Icon }) => (
              <NavLink
                key={page}
                href={link(page)}
                label={title}
                leftSection={<Icon size={16} />}
                aria-current={page === found?.entry.page ? "page" : undefined}
                onClick={() => setMenuOpen(false)}
              />
            ))}
          </div>
        ))}
        <footer>
          <div>{t("Times are in {zone}", { zone: user.site.timezone })}</div>
          <div>Tideweir {user.site.version}</div>
        </footer>
      </nav>
      <main ref={main} tabIndex={-1}>
        {user.site.demo && <p className="demo">{t("This is a demo. Its traffic and history are synthetic.")}</p>}
        <Boundary key={page}>
          <View />
        </Boundary>
      </main>
      <Dialogs />
    </div>
  );
}
