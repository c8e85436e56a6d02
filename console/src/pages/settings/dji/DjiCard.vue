<script setup lang="ts">
import { computed, reactive, ref, watch } from "vue";
import { api, body } from "@/api/client";
import { useAction } from "@/api/useAction";
import { useLoad } from "@/api/useLoad";
import { common } from "@/i18n/common";
import { resume } from "@/shell/session";
import CopyField from "@/ui/CopyField.vue";
import ErrorNote from "@/ui/ErrorNote.vue";
import FieldRow from "@/ui/FieldRow.vue";
import FormField from "@/ui/FormField.vue";
import ReasonDialog from "@/ui/ReasonDialog.vue";
import { toast } from "@/ui/toasts";
import { catchUp, following, params, tenant } from "../tenant";
import { t } from "./messages";

const pilotPage = `${location.origin}/pilot2`;
const app = following(() => ({ appId: "", ntpServer: "", ...tenant().dji }));
const secret = reactive({ appKey: "", license: "" });
const kept = computed(() => app.appId === tenant().dji?.appId);
const secretField = computed(() => ({
  type: "password",
  autocomplete: "new-password",
  placeholder: kept.value ? t.kept : undefined,
  required: !kept.value || !!(secret.appKey || secret.license),
}));
const removing = ref(false);

const broker = useLoad(async () => ({ url: tenant().dji && ((await body(api.GET("/api/v1/dji/pilot"))).brokerUrl ?? null) }));
watch(() => tenant().version, broker.reload);

const save = useAction(async () => {
  await api.PUT("/api/v1/tenants/{id}/dji", { params: params(), body: { ...app, ...secret } }).catch(catchUp);
  secret.appKey = secret.license = "";
  await resume();
  toast(common.saved);
});
const remove = (reason: string) =>
  api.POST("/api/v1/tenants/{id}/dji/remove", { params: params(), body: { reason } }).then(resume, catchUp);
</script>

<template>
  <form class="card stack" @submit.prevent="save.run()">
    <h2>{{ t.title }}</h2>
    <p class="muted">{{ t.hint }}</p>
    <FieldRow>
      <FormField v-slot="field" :label="t.appId"><input v-bind="field" v-model.trim="app.appId" autocomplete="off" required /></FormField>
      <FormField v-slot="field" :label="t.ntpServer">
        <input v-bind="field" v-model.trim="app.ntpServer" placeholder="pool.ntp.org" autocomplete="off" />
      </FormField>
    </FieldRow>
    <FormField v-slot="field" :label="t.appKey" :hint="t.keyHint">
      <input v-bind="{ ...field, ...secretField }" v-model.trim="secret.appKey" />
    </FormField>
    <FormField v-slot="field" :label="t.license"><input v-bind="{ ...field, ...secretField }" v-model.trim="secret.license" /></FormField>
    <template v-if="broker.data?.url">
      <CopyField :label="t.broker" :value="broker.data.url" :hint="t.brokerHint" />
      <CopyField :label="t.pilotPage" :value="pilotPage" :hint="t.pilotHint" />
    </template>
    <p v-else-if="broker.data?.url === null" class="note" data-tone="warning">{{ t.noBroker }}</p>
    <ErrorNote :error="save.error ?? broker.error" />
    <div class="row end">
      <button v-if="tenant().dji" type="button" @click="removing = true">{{ t.remove }}</button>
      <button class="primary" :disabled="save.busy">{{ t.save }}</button>
    </div>
  </form>
  <ReasonDialog v-if="removing" :title="t.remove" :submit="t.remove" danger :act="remove" @close="removing = false">
    <p>{{ t.removeNote }}</p>
  </ReasonDialog>
</template>
