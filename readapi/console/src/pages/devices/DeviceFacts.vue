<script setup lang="ts">
import type { Device } from "@api";
import { computed } from "vue";
import { common } from "@/i18n/common";
import { formatHeight, formatTime } from "@/i18n/format";
import { words } from "@/i18n/register";
import { term } from "@/i18n/terms";
import { identifierNames } from "./device";
import { t } from "./messages";

const { device } = defineProps<{ device: Device }>();

const facts = computed(() =>
  [
    [t.kind, term("deviceKind", device.kind)],
    [t.model, device.model],
    [t.owner, device.ownerId],
    [t.pilots, device.pilotIds?.join(" · ")],
    ...identifierNames.map((name) => [t.identifier[name], device.identifiers?.[name]]),
    [t.heights, device.altRef && term("datum", device.altRef)],
    [t.ground, device.ground && formatHeight(device.ground)],
    [words.created, formatTime(device.createdAt)],
    [t.decision, device.decision && `${formatTime(device.decision.at)} · ${device.decision.by}`],
    [common.reason, device.decision?.reason],
  ].filter(([, value]) => value),
);
</script>

<template>
  <dl class="facts">
    <template v-for="[name, value] in facts" :key="name">
      <dt>{{ name }}</dt>
      <dd>{{ value }}</dd>
    </template>
  </dl>
</template>
