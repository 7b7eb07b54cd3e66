import { Alert } from "@mantine/core";
import { api, bodyOf, byID } from "../../api/client";
import { useGet } from "../../api/queries";
import type { Item } from "../../api/types";
import { t, word } from "../../language";
import { count } from "../../language/numbers";
import { Action } from "../../parts/Action";
import { Name, Tag, Time } from "../../parts/cells";
import { PagedRows } from "../../parts/PagedRows";
import { Panel } from "../../parts/Panel";
import { channelForm } from "./form";

type Channel = Item<"/alert-channels">;

function ChannelActions({ channel, kinds }: { channel: Channel; kinds: string[] }) {
  const { name } = channel;
  return (
    <>
      <Action
        call="POST /alert-channels/{id}/test"
        label={t("Test")}
        title={name}
        verb={t("Send")}
        look="row"
        about={t("A test message goes out now.")}
        submit={() => bodyOf(api.POST("/alert-channels/{id}/test", byID(name)))}
        outcome={({ delivered, answer }) => (
          <Alert color={delivered ? "teal" : "red"} title={delivered ? t("Delivered") : t("Not delivered")}>
            {answer}
          </Alert>
        )}
      />
      <Action
        call="PATCH /alert-channels/{id}"
        label={t("Edit")}
        title={name}
        look="row"
        {...channelForm(kinds, channel)}
      />
      <Action
        call="DELETE /alert-channels/{id}"
        label={t("Remove")}
        title={name}
        look="row"
        about={t("Messages that wait for it are dropped.")}
        danger
        submit={() => api.DELETE("/alert-channels/{id}", byID(name))}
      />
    </>
  );
}

export function Channels() {
  const kinds = useGet("/alert-kinds", undefined, { every: false }).data?.items.map(({ kind }) => kind) ?? [];
  return (
    <Panel
      title={t("Channels")}
      about={t("Get alerts by e-mail, webhook or chat")}
      actions={<Action call="POST /alert-channels" label={t("Add a channel")} look="main" {...channelForm(kinds)} />}
    >
      <PagedRows
        path="/alert-channels"
        identify={(channel) => channel.name}
        empty={t("There are no channels, so alerts are sent nowhere.")}
        columns={[
          [
            t("Name"),
            (channel) => (
              <>
                {channel.name} {channel.failures > 0 && <Tag value="failing" />}
              </>
            ),
          ],
          [t("Type"), (channel) => word(channel.type)],
          [t("Destination"), (channel) => <Name>{channel.destination}</Name>],
          [t("Kinds"), (channel) => <Name>{channel.kinds?.join(", ") ?? "*"}</Name>],
          [t("Waiting"), (channel) => count(channel.queued), "number"],
          [t("Last delivery"), ({ last_delivery: last }) => last && <Time at={last.time} relative />],
          [
            t("Last error"),
            ({ last_error: last }) =>
              last && (
                <>
                  <Time at={last.time} relative /> <small className="excerpt">{last.answer}</small>
                </>
              ),
            "prose",
          ],
          [t("Actions"), (channel) => <ChannelActions channel={channel} kinds={kinds} />, "actions"],
        ]}
      />
    </Panel>
  );
}
