<script setup lang="ts">
import { common } from "@/i18n/common";
import FormField from "./FormField.vue";

const charset = defineModel<string | undefined>({ set: (name) => name || undefined });
const usual = ["gbk", "big5", "shift_jis", "euc-kr", "windows-1252", "windows-1251", "windows-1250"];
</script>

<template>
  <FormField v-slot="field" :label="common.charset">
    <input v-bind="field" v-model.trim.lazy="charset" list="charsets" />
    <datalist id="charsets"><option v-for="name in usual" :key="name" :value="name" /></datalist>
  </FormField>
</template>
