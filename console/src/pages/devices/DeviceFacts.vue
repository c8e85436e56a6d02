<script setup lang="ts">
import type { Device } from "@api";
import { computed } from "vue";
import { identifiersOf } from "@/api/identifiers";
import { t as groups } from "@/groups/messages";
import { common } from "@/i18n/common";
import { formatHeight, formatNumber, formatTime } from "@/i18n/format";
import { words } from "@/i18n/register";
import { term } from "@/i18n/terms";
import FactList from "@/ui/FactList.vue";
import { t } from "./messages";

const { device } = defineProps<{ device: Device }>();

const facts = computed(() => [
  [t.kind, term("deviceKind", device.kind)],
  [t.name, device.name],
  [t.model, device.model],
  [t.weight, device.weightKg ? formatNumber(device.weightKg, "", 3) : undefined],
  [t.class, device.class],
  [groups.group, device.groupId],
  [t.owner, device.ownerId],
  [t.pilots, device.pilotIds?.join(" · ")],
  [t.gateways, device.gatewayIds?.join(" · ")],
  ...[...Map.groupBy(identifiersOf(device), ({ scheme }) => scheme)].map(([scheme, all]) => [
    term("identifier", scheme),
    all.map(({ value }) => value).join(" · "),
  ]),
  [t.terminalOffset, device.jt808?.utcOffset],
  [t.terminalCrs, device.jt808?.crs && term("crs", device.jt808.crs)],
  [t.gt06Offset, device.gt06?.utcOffset],
  [t.gt06Crs, device.gt06?.crs && term("crs", device.gt06.crs)],
  [t.heights, device.altRef && term("datum", device.altRef)],
  [t.ground, device.ground && formatHeight(device.ground)],
  [words.created, formatTime(device.createdAt)],
  [t.decision, device.decision && `${formatTime(device.decision.at)} · ${device.decision.by}`],
  [common.reason, device.decision?.reason],
]);
</script>

<template>
  <FactList :facts />
</template>
