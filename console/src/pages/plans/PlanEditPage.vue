<!-- Amends ?plan=ID, or else makes a new plan, which may start from ?like=ID. -->
<script setup lang="ts">
import { asRequested, listDevices, readPlan } from "@/airspace/reads";
import { useChoice } from "@/airspace/useChoice";
import { useLoad } from "@/api/useLoad";
import { can, session } from "@/shell/session";
import EmptyState from "@/ui/EmptyState.vue";
import LoadState from "@/ui/LoadState.vue";
import { t } from "./messages";
import PlanEditor from "./PlanEditor.vue";

const [amended, like] = [useChoice("plan"), useChoice("like")];

async function read() {
  const [id, user] = [amended.value ?? like.value, session.value!.caller.userId!];
  const [devices, plan] = await Promise.all([listDevices(), id ? readPlan(id).then(asRequested) : undefined]);
  return {
    plan,
    devices: devices.filter(
      ({ status, ownerId, pilotIds }) => status !== "retired" && (can("admin") || ownerId === user || pilotIds?.includes(user)),
    ),
  };
}
const load = useLoad(read, { key: () => [amended.value, like.value] });
</script>

<template>
  <LoadState v-slot="{ data }" :load>
    <PlanEditor
      v-if="data.devices.length"
      :key="data.plan?.version"
      :devices="data.devices"
      :plan="data.plan"
      :amending="!!amended"
      @renew="load.reload"
    />
    <EmptyState v-else :title="t.noDevices">{{ t.noDevicesHint }}</EmptyState>
  </LoadState>
</template>
