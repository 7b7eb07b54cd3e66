import { ActionIcon, Group } from "@mantine/core";
import { Moon, Sun } from "lucide-react";
import { t } from "../language";
import { language, theme } from "./preferences";

export function Brand() {
  return (
    <a className="brand" href="/">
      <img src="/favicon.svg" alt="" width={26} height={26} />
      Tideweir
    </a>
  );
}

export function Switches() {
  const dark = theme.use() === "dark";
  const english = language.use() === "en";
  return (
    <Group gap={6} wrap="nowrap">
      <ActionIcon
        variant="default"
        size={32}
        fz="xs"
        lang={english ? "zh-CN" : "en"}
        aria-label={english ? "简体中文" : "English"}
        onClick={() => language.set(english ? "zh-CN" : "en")}
      >
        {english ? "中" : "EN"}
      </ActionIcon>
      <ActionIcon
        variant="default"
        size={32}
        aria-label={dark ? t("Light theme") : t("Dark theme")}
        onClick={() => theme.set(dark ? "light" : "dark")}
      >
        {dark ? <Sun size={16} /> : <Moon size={16} />}
      </ActionIcon>
    </Group>
  );
}
