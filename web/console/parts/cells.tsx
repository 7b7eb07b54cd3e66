import { Anchor, Badge, Progress } from "@mantine/core";
import type { ReactNode } from "react";
import { word } from "../language";
import { dateAndTime, fromNow, zone } from "../language/times";
import { link } from "../shell/location";
import { hueOf } from "./hues";

export function Tag({ value, children }: { value: string; children?: ReactNode }) {
  return (
    <Badge variant="light" color={hueOf(value)} radius="sm" className="tag">
      {children ?? word(value)}
    </Badge>
  );
}

export function Time({ at, relative }: { at: string | number; relative?: boolean }) {
  const exact = dateAndTime(at);
  return (
    <time dateTime={new Date(at).toISOString()} title={relative ? `${exact} ${zone.get()}` : fromNow(at)}>
      {relative ? fromNow(at) : exact}
    </time>
  );
}

/** Text that somebody else chose. It cannot turn the text around it right to left, or stretch a table. */
export function Name({ children }: { children: string }) {
  return (
    <bdi className="name" title={children}>
      {children}
    </bdi>
  );
}

export function NameLink({ href, children }: { href: string; children: string }) {
  return (
    <Anchor href={href} inherit>
      <Name>{children}</Name>
    </Anchor>
  );
}

export const ClientLink = ({ client }: { client: string }) => (
  <NameLink href={link("why", { q: client })}>{client}</NameLink>
);

export const KeyLink = ({ id, name }: { id: string; name?: string }) => (
  <NameLink href={link("key", { id })}>{name || id}</NameLink>
);

export const RouteLink = ({ route }: { route: string }) => <NameLink href={link("route", { route })}>{route}</NameLink>;

/** A bar for a share from 0 to 1. Without a hue, it warns as it fills. */
export function Meter({ share, hue, children }: { share: number; hue?: string; children: string }) {
  const warning = share >= 0.95 ? "red" : share >= 0.8 ? "orange" : "blue";
  return (
    <div className="meter">
      <Progress value={Math.min(100 * share, 100) || 0} color={hue ?? warning} size={6} aria-label={children} />
      <span>{children}</span>
    </div>
  );
}
