import { Button, Stack } from "@mantine/core";
import { CircleUser } from "lucide-react";
import { api, bodyOf, type Session } from "../api/client";
import { useChange } from "../api/queries";
import { adopt, logOut } from "../api/session";
import { t, word } from "../language";
import { dateAndMinute } from "../language/times";
import { newPasswordField } from "../pages/access/Users";
import { openDialog } from "../parts/Dialog";
import { Form } from "../parts/Form";
import { Facts } from "../parts/Panel";
import { Failure } from "../parts/states";

function ChangePassword() {
  return (
    <Form
      verb={t("Save")}
      about={t("Your other sessions end.")}
      fields={[{ name: "current", label: t("Current password"), kind: "password", required: true }, newPasswordField()]}
      submit={async (body) => adopt(await bodyOf(api.PUT("/password", { body })))}
    />
  );
}

function Account({ user }: { user: Session }) {
  const leave = useChange(logOut);
  return (
    <Stack gap="xs">
      <Facts
        facts={[
          [t("Role"), word(user.role)],
          [t("Session ends"), user.expires && dateAndMinute(user.expires)],
        ]}
      />
      {leave.error && <Failure error={leave.error} />}
      {user.user && (
        <Button
          variant="default"
          onClick={() => openDialog({ title: t("Change password"), content: <ChangePassword /> })}
        >
          {t("Change password")}
        </Button>
      )}
      <Button onClick={() => leave.mutate()}>{t("Log out")}</Button>
    </Stack>
  );
}

export function UserMenu({ user }: { user: Session }) {
  return (
    <Button
      variant="default"
      h={32}
      px={8}
      className="user"
      aria-label={t("Account")}
      aria-haspopup="dialog"
      onClick={() => openDialog({ title: user.name, content: <Account user={user} /> })}
    >
      <CircleUser size={16} />
      <bdi>{user.name}</bdi>
    </Button>
  );
}
