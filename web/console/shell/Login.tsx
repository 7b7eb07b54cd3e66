import { Anchor, Button, Group, Stack, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { hasStatus } from "../api/problem";
import { logIn } from "../api/session";
import { t } from "../language";
import { Panel } from "../parts/Panel";
import { Failure } from "../parts/states";
import { Brand, Switches } from "./Switches";

export function Login() {
  const [byToken, setByToken] = useState(false);
  const { mutate, reset, error, isPending } = useMutation({
    mutationFn(form: FormData) {
      const text = (name: string) => String(form.get(name));
      return logIn(
        byToken ? { token: text("token").trim() } : { name: text("name").trim(), password: text("password") },
      );
    },
  });
  const wrong = byToken ? t("That token is not valid.") : t("The name or the password is wrong.");
  return (
    <Panel>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          mutate(new FormData(event.currentTarget));
        }}
      >
        <Stack p="sm">
          <Group justify="space-between">
            <Brand />
            <Switches />
          </Group>
          {byToken ? (
            <TextInput
              name="token"
              type="password"
              label={t("Token")}
              description={t("The first one is in the file admin-token, in the daemon's data folder.")}
              autoComplete="off"
              autoFocus
              required
            />
          ) : (
            <>
              <TextInput
                name="name"
                label={t("User name")}
                autoComplete="username"
                autoCapitalize="off"
                autoFocus
                required
              />
              <TextInput
                name="password"
                type="password"
                label={t("Password")}
                autoComplete="current-password"
                required
              />
            </>
          )}
          {error && <Failure error={hasStatus(error, 401) ? new Error(wrong) : error} />}
          <Button type="submit" loading={isPending}>
            {t("Log in")}
          </Button>
          <Anchor
            component="button"
            type="button"
            size="sm"
            onClick={() => {
              setByToken(!byToken);
              reset();
            }}
          >
            {byToken ? t("Use a name and password") : t("Use a token")}
          </Anchor>
        </Stack>
      </form>
    </Panel>
  );
}
