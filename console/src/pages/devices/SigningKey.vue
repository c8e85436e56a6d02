<!-- The key with which a device signs its MAVLink frames. The server never shows it. -->
<script setup lang="ts">
import type { Device } from "@api";
import { computed, ref } from "vue";
import { api } from "@/api/client";
import { useAction } from "@/api/useAction";
import { common } from "@/i18n/common";
import FormField from "@/ui/FormField.vue";
import ModalDialog from "@/ui/ModalDialog.vue";
import ReasonDialog from "@/ui/ReasonDialog.vue";
import { manages } from "./device";
import { t } from "./messages";

const { device } = defineProps<{ device: Device }>();
const emit = defineEmits<{ changed: [] }>();

const params = { path: { id: device.id } };
const asking = ref<"set" | "remove">();
const secret = ref("");
const named = computed(() => !!(device.identifiers?.mavlink ?? device.identifiers?.mavlinkPort));

function done() {
  [asking.value, secret.value] = [undefined, ""];
  emit("changed");
}
const save = useAction(async () => {
  const body = /^[0-9a-f]{64}$/i.test(secret.value.trim()) ? { key: secret.value.trim() } : { passphrase: secret.value };
  await api.PUT("/api/v1/devices/{id}/signing-key", { params, body });
  done();
});
const remove = (reason: string) => api.POST("/api/v1/devices/{id}/signing-key/remove", { params, body: { reason } });
</script>

<template>
  <section class="card stack">
    <div class="row">
      <h3 class="grow">{{ t.signing.title }}</h3>
      <template v-if="manages(device)">
        <button v-if="device.mavlinkSigning" class="small" @click="asking = 'remove'">{{ t.signing.remove }}</button>
        <button class="small" @click="asking = 'set'">{{ t.signing.set }}</button>
      </template>
    </div>
    <p v-if="device.mavlinkKeyEnded" class="note" data-tone="warning">{{ t.signing.ended }}</p>
    <p v-else class="muted">{{ device.mavlinkSigning ? t.signing.on : named ? t.signing.off : t.signing.unnamed }}</p>
    <ModalDialog v-if="asking === 'set'" :title="t.signing.title" :submit="common.save" :action="save" @submit="save.run()" @close="done">
      <FormField v-slot="field" :label="t.signing.secret" :hint="t.signing.secretHint">
        <input v-bind="field" v-model="secret" type="password" autocomplete="new-password" required />
      </FormField>
    </ModalDialog>
    <ReasonDialog v-if="asking === 'remove'" :title="t.signing.title" :submit="t.signing.remove" danger :act="remove" @close="done">
      <p>{{ t.signing.removeNote }}</p>
    </ReasonDialog>
  </section>
</template>
