<script setup lang="ts">
import type { SenderRegistration, UnknownSender } from "@api";
import { reactive } from "vue";
import { api, body } from "@/api/client";
import { useAction } from "@/api/useAction";
import { deviceKinds } from "@/api/values";
import { faultIn } from "@/i18n/problems";
import { session } from "@/shell/session";
import FormField from "@/ui/FormField.vue";
import ModalDialog from "@/ui/ModalDialog.vue";
import TermField from "@/ui/TermField.vue";
import { toast } from "@/ui/toasts";
import { t } from "./messages";

const { sender } = defineProps<{ sender: UnknownSender }>();
const emit = defineEmits<{ registered: []; close: [] }>();

// A sender that names its own tenant and id is found only under those.
const [ownTenant, ownId] = sender.scheme === "id" ? sender.identifier.split("/") : [];

const form = reactive<SenderRegistration>({
  scheme: sender.scheme as SenderRegistration["scheme"],
  identifier: sender.identifier,
  kind: ["jt808", "vin", "imei", "osmand"].includes(sender.scheme) ? "vehicle" : "drone",
  id: ownId,
  tenantId: ownTenant ?? session.value!.tenant.id,
});

const action = useAction(async () => {
  const { id } = await body(api.POST("/api/v1/gateways/unknown-senders/register", { body: { ...form, id: form.id || undefined } }));
  toast(t.registered(id));
  emit("registered");
  emit("close");
});
</script>

<template>
  <ModalDialog :title="`${t.register} · ${sender.identifier}`" :submit="t.register" :action @submit="action.run()" @close="emit('close')">
    <FormField v-slot="field" :label="t.deviceId" :hint="t.deviceIdHint" :error="faultIn(action.error, 'id')">
      <input v-bind="field" v-model.trim="form.id" :readonly="!!ownId" />
    </FormField>
    <TermField v-model="form.kind" :label="t.kind" group="deviceKind" :choices="deviceKinds" />
    <FormField v-slot="field" :label="t.tenant" :hint="t.tenantHint">
      <input v-bind="field" v-model.trim="form.tenantId" :readonly="!!ownTenant" required />
    </FormField>
  </ModalDialog>
</template>
