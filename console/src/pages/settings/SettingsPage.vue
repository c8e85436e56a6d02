<script setup lang="ts">
import type { Tiles } from "@api";
import { api } from "@/api/client";
import { useAction } from "@/api/useAction";
import { session } from "@/shell/session";
import ErrorNote from "@/ui/ErrorNote.vue";
import FormField from "@/ui/FormField.vue";
import TermField from "@/ui/TermField.vue";
import DjiCard from "./dji/DjiCard.vue";
import { t } from "./messages";
import RetentionForm from "./retention/RetentionForm.vue";
import SeparationForm from "./SeparationForm.vue";
import SignInCard from "./sign-in/SignInCard.vue";
import { catchUp, following, params, saveTenant, tenant } from "./tenant";
import TenantList from "./tenants/TenantList.vue";

const policy = following(() => {
  const { timeZone, ceilingM, requirePlan, autoApprove = false, selfApprove = false, language = "en" } = tenant();
  return { timeZone, ceilingM, requirePlan, autoApprove, selfApprove, language };
});
const tiles = following((): Tiles => ({ url: "", crs: "wgs84", attribution: "", ...tenant().tiles }));

const savePolicy = useAction(() => saveTenant(policy));
// Only a new page gets a Content-Security-Policy that allows the new host.
const saveTiles = useAction(() =>
  api.PUT("/api/v1/tenants/{id}/tiles", { params: params(), body: tiles }).then(() => location.assign("/"), catchUp),
);
</script>

<template>
  <div class="page narrow">
    <form class="card stack" @submit.prevent="savePolicy.run()">
      <h2>{{ t.policy }}</h2>
      <FormField v-slot="field" :label="t.timeZone" :hint="t.timeZoneHint">
        <input v-bind="field" v-model.trim="policy.timeZone" list="time-zones" required />
        <datalist id="time-zones"><option v-for="zone in Intl.supportedValuesOf('timeZone')" :key="zone" :value="zone" /></datalist>
      </FormField>
      <FormField v-slot="field" :label="t.messageLanguage" :hint="t.messageLanguageHint">
        <select v-bind="field" v-model="policy.language">
          <option value="en" lang="en">English</option>
          <option value="zh" lang="zh-CN">中文</option>
        </select>
      </FormField>
      <FormField v-slot="field" :label="t.ceiling">
        <input v-bind="field" v-model="policy.ceilingM" type="number" min="1" step="any" required />
      </FormField>
      <label class="row"><input v-model="policy.requirePlan" type="checkbox" />{{ t.requirePlan }}</label>
      <label class="row"><input v-model="policy.autoApprove" type="checkbox" />{{ t.autoApprove }}</label>
      <label class="row"><input v-model="policy.selfApprove" type="checkbox" />{{ t.selfApprove }}</label>
      <ErrorNote :error="savePolicy.error" />
      <div class="row end">
        <button class="primary" :disabled="savePolicy.busy">{{ t.savePolicy }}</button>
      </div>
    </form>
    <SeparationForm />
    <RetentionForm />
    <form class="card stack" @submit.prevent="saveTiles.run()">
      <h2>{{ t.tiles }}</h2>
      <FormField v-slot="field" :label="t.url" :hint="t.urlHint">
        <input v-bind="field" v-model.trim="tiles.url" placeholder="https://tiles.example/{z}/{x}/{y}.png" />
      </FormField>
      <TermField v-model="tiles.crs" :label="t.crs" :hint="t.crsHint" group="crs" :choices="['wgs84', 'gcj02']" />
      <FormField v-slot="field" :label="t.attribution"><input v-bind="field" v-model.trim="tiles.attribution" maxlength="200" /></FormField>
      <ErrorNote :error="saveTiles.error" />
      <div class="row end">
        <button class="primary" :disabled="saveTiles.busy">{{ t.saveTiles }}</button>
      </div>
    </form>
    <SignInCard />
    <DjiCard />
    <TenantList v-if="session?.tenant.id === 'default'" />
  </div>
</template>
