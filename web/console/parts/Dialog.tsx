import { Modal } from "@mantine/core";
import { type ReactNode, useEffect } from "react";
import { t } from "../language";
import { stored } from "../shell/stored";

interface Dialog {
  title: string;
  wide?: boolean;
  content: ReactNode;
}

// It lives outside the page, so it stays open when the row that opened it goes, and can show a secret.
const dialog = stored<Dialog | undefined>(undefined);

export const openDialog = (next: Dialog) => dialog.set(next);

export const closeDialog = () => dialog.set(undefined);

addEventListener("popstate", closeDialog);

export function Dialogs() {
  const open = dialog.use();
  // When the session ends, a secret on show must not wait for whoever logs in next.
  useEffect(() => closeDialog, []);
  return (
    <Modal
      opened={open !== undefined}
      onClose={closeDialog}
      title={<bdi>{open?.title}</bdi>}
      size={open?.wide ? 820 : 500}
      closeOnClickOutside={false}
      closeButtonProps={{ "aria-label": t("Close") }}
      transitionProps={{ duration: 0 }}
      // Locking adds a style element, which the Content-Security-Policy forbids.
      lockScroll={false}
    >
      {open?.content}
    </Modal>
  );
}
