import { Module } from '@nestjs/common';
import type { ServiceApp } from '@millrace/service';
import { ConsoleService } from './console.service.js';

@Module({ providers: [ConsoleService] })
class ConsoleModule {}

export const app: ServiceApp = { name: 'console', module: ConsoleModule, service: ConsoleService, isCompanion: true };
