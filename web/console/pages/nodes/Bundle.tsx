import { Group, Stack, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { fileAt } from "../../api/client";
import { may } from "../../api/roles";
import { t } from "../../language";
import { Download } from "../../parts/Download";
import { Snippet } from "../../parts/Snippet";

const includesFor = (folder: string) => `http {
    include ${folder}/http.conf;
    server {
        location /    { include ${folder}/guard.conf; proxy_pass http://site; }
        location /v1/ { include ${folder}/llm.conf;   proxy_pass http://llm;  }
    }
}`;

export function Bundle() {
  const [folder, setFolder] = useState("/etc/nginx/tideweir");
  return (
    <Stack gap="xs">
      <Text size="sm">{t("On the node, install Nginx with its Lua module:")}</Text>
      <Snippet>apt-get install nginx libnginx-mod-http-lua lua-cjson lua-nginx-redis lua-nginx-string</Snippet>
      <Text size="sm">
        {t("An admin downloads the bundle. It holds the Redis password, and works only in this folder:")}
      </Text>
      <Group gap="xs">
        <TextInput
          size="xs"
          w={260}
          aria-label={t("Folder")}
          value={folder}
          onChange={(event) => setFolder(event.target.value)}
        />
        {may("GET /bundle.tar.gz") && (
          <Download href={fileAt("/bundle.tar.gz", { path: folder })} name="bundle.tar.gz">
            {t("Download the bundle")}
          </Download>
        )}
      </Group>
      <Snippet>{`mkdir -p ${folder} && tar -xzf bundle.tar.gz -C ${folder}`}</Snippet>
      <Text size="sm">{t("Add the includes to your configuration, and reload Nginx:")}</Text>
      <Snippet>{includesFor(folder)}</Snippet>
    </Stack>
  );
}
