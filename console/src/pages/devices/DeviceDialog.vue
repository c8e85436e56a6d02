<!-- Registers a device, or changes `device` as it was when this opened. -->
<script setup lang="ts">
import type { Device, DeviceChange } from "@api";
import { computed, reactive, ref, watch } from "vue";
import { identifierNames } from "@/api/identifiers";
import { api, ifMatch } from "@/api/client";
import { useAction } from "@/api/useAction";
import { datums, deviceKinds, groundDatums, parseIds } from "@/api/values";
import GroupField from "@/groups/GroupField.vue";
import { t as groups } from "@/groups/messages";
import { common } from "@/i18n/common";
import { faultIn } from "@/i18n/problems";
import { term } from "@/i18n/terms";
import { can, session } from "@/shell/session";
import FieldRow from "@/ui/FieldRow.vue";
import FormField from "@/ui/FormField.vue";
import IdField from "@/ui/IdField.vue";
import ModalDialog from "@/ui/ModalDialog.vue";
import TermField from "@/ui/TermField.vue";
import TimeField from "@/ui/TimeField.vue";
import { t } from "./messages";
import OtherIdentifiers from "./OtherIdentifiers.vue";
import TerminalFields from "./TerminalFields.vue";

const props = defineProps<{ device?: Device }>();
const emit = defineEmits<{ close: []; saved: [id: string] }>();

const seen = props.device;
const vetted = !!seen && seen.status !== "pending" && !can("admin");
const form = reactive({
  id: seen?.id ?? "",
  kind: seen?.kind ?? "drone",
  name: seen?.name ?? "",
  model: seen?.model ?? "",
  weightKg: (seen?.weightKg ?? "") as number | "",
  class: seen?.class ?? "",
  groupId: (seen ?? session.value?.caller)?.groupId ?? "",
  ownerId: seen?.ownerId ?? session.value?.caller.userId,
  pilotIds: seen?.pilotIds?.join(" ") ?? "",
  gatewayIds: seen?.gatewayIds?.join(" ") ?? "",
  identifiers: { ...seen?.identifiers, others: (seen?.identifiers?.others ?? []).map((other) => ({ ...other })) },
  jt808: { utcOffset: seen?.jt808?.utcOffset ?? "", crs: seen?.jt808?.crs ?? "wgs84" },
  gt06: { utcOffset: seen?.gt06?.utcOffset ?? "", crs: seen?.gt06?.crs ?? "wgs84" },
  altRef: seen?.altRef,
  groundM: (seen?.ground?.m ?? "") as number | "",
  groundRef: seen?.ground?.ref ?? "amsl",
});

const from = ref<number>();
const newOwner = computed(() => !!seen && form.ownerId !== seen.ownerId);
// The former owner's pilots and docks do not come along unasked.
watch(newOwner, (changed) => {
  for (const name of ["pilotIds", "gatewayIds"] as const) form[name] = changed ? "" : (seen?.[name]?.join(" ") ?? "");
});

const holders = () => ({
  groupId: form.groupId,
  ownerId: form.ownerId,
  pilotIds: parseIds(form.pilotIds),
  identifiers: {
    ...Object.fromEntries(identifierNames.filter((name) => form.identifiers[name]).map((name) => [name, form.identifiers[name]])),
    others: form.identifiers.others.map((other) => ({ ...other })),
  },
});
const before: Record<string, unknown> = holders();
// A date applies to each dated field that is sent, so only those that were edited are.
const edited = computed((): DeviceChange =>
  Object.fromEntries(Object.entries(holders()).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]))),
);
const changesHands = computed(() => !!seen && can("admin") && Object.keys(edited.value).length > 0);

function profile(): DeviceChange {
  const held = seen ? { ...edited.value, ...(newOwner.value && { pilotIds: parseIds(form.pilotIds) }) } : holders();
  const open = {
    name: form.name,
    model: form.model,
    weightKg: form.weightKg || 0,
    class: form.class,
    gatewayIds: parseIds(form.gatewayIds),
    ...held,
  };
  const ground = form.groundM === "" ? null : { m: form.groundM, ref: form.groundRef };
  const jt808 = form.identifiers.jt808 ? { utcOffset: form.jt808.utcOffset || undefined, crs: form.jt808.crs } : undefined;
  // Other boxes have an IMEI too, so nothing is stored for what is usual.
  const gt06 = { utcOffset: form.gt06.utcOffset || undefined, crs: form.gt06.crs === "wgs84" ? undefined : form.gt06.crs };
  return vetted ? open : { ...open, jt808, gt06, ground, altRef: form.altRef };
}

const save = useAction(async () => {
  const { id, kind } = form;
  const body = profile();
  if (seen)
    await api.PATCH("/api/v1/devices/{id}", {
      params: { path: { id }, header: ifMatch(seen) },
      body: { ...body, from: changesHands.value ? from.value : undefined },
    });
  else await api.POST("/api/v1/devices", { body: { id, kind, ...body, ground: body.ground ?? undefined } });
  emit("close");
  emit("saved", id);
});
</script>

<template>
  <ModalDialog
    :title="seen?.id ?? t.registerDevice"
    :submit="seen ? common.save : t.register"
    :action="save"
    @submit="save.run()"
    @close="emit('close')"
  >
    <FieldRow>
      <template v-if="!seen">
        <IdField v-model="form.id" />
        <TermField v-model="form.kind" :label="t.kind" group="deviceKind" :choices="deviceKinds" />
      </template>
      <FormField v-slot="field" :label="t.name"><input v-bind="field" v-model.trim="form.name" maxlength="200" /></FormField>
      <FormField v-slot="field" :label="t.model"><input v-bind="field" v-model.trim="form.model" maxlength="200" /></FormField>
      <template v-if="form.kind === 'drone'">
        <FormField v-slot="field" :label="t.weight"
          ><input v-bind="field" v-model="form.weightKg" type="number" min="0" step="any"
        /></FormField>
        <FormField v-slot="field" :label="t.class"><input v-bind="field" v-model.trim="form.class" maxlength="32" /></FormField>
      </template>
      <GroupField
        v-model="form.groupId"
        :none="groups.noGroup"
        :disabled="!!seen && !can('admin')"
        :error="faultIn(save.error, 'groupId')"
      />
      <FormField v-slot="field" :label="t.owner" :error="faultIn(save.error, 'ownerId')">
        <input v-bind="field" v-model.trim="form.ownerId" :disabled="!can('admin')" autocapitalize="off" required />
      </FormField>
    </FieldRow>
    <FormField v-slot="field" :label="t.pilots" :hint="t.pilotsHint">
      <input v-bind="field" v-model="form.pilotIds" autocapitalize="off" />
    </FormField>
    <FormField v-if="form.kind === 'drone'" v-slot="field" :label="t.gateways" :hint="t.gatewaysHint">
      <input v-bind="field" v-model="form.gatewayIds" autocapitalize="off" />
    </FormField>
    <p v-if="vetted" class="muted">{{ t.vetted }}</p>
    <template v-else>
      <h3>{{ t.identifiers }}</h3>
      <FieldRow>
        <FormField
          v-for="name in identifierNames"
          :key="name"
          v-slot="field"
          :label="term('identifier', name)"
          :error="faultIn(save.error, `identifiers.${name}`)"
        >
          <input v-bind="field" v-model.trim="form.identifiers[name]" />
        </FormField>
      </FieldRow>
      <OtherIdentifiers v-model="form.identifiers.others" />
      <TerminalFields
        v-if="form.identifiers.jt808"
        v-model:utc-offset="form.jt808.utcOffset"
        v-model:crs="form.jt808.crs"
        :offset-label="t.terminalOffset"
        :crs-label="t.terminalCrs"
        usual-offset="+08:00"
        :error="faultIn(save.error, 'jt808.utcOffset')"
      />
      <TerminalFields
        v-if="form.identifiers.imei"
        v-model:utc-offset="form.gt06.utcOffset"
        v-model:crs="form.gt06.crs"
        :offset-label="t.gt06Offset"
        :crs-label="t.gt06Crs"
        usual-offset="+00:00"
        :error="faultIn(save.error, 'gt06.utcOffset')"
      />
      <details>
        <summary>{{ t.heights }}</summary>
        <FieldRow>
          <FormField v-slot="field" :label="t.groundM">
            <input v-bind="field" v-model="form.groundM" type="number" step="any" />
          </FormField>
          <TermField v-model="form.groundRef" :label="t.groundRef" group="datum" :choices="groundDatums" />
          <TermField v-model="form.altRef" :label="t.altRef" group="datum" :choices="datums" :none="seen ? undefined : t.byKind" />
        </FieldRow>
      </details>
    </template>
    <TimeField v-if="changesHands" v-model="from" :label="t.inForceSince" :hint="t.inForceHint" :error="faultIn(save.error, 'from')" />
    <p v-if="newOwner && seen?.tokens?.length" class="note" data-tone="warning">{{ t.newOwnerNote }}</p>
  </ModalDialog>
</template>
