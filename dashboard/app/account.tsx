import type { ReactElement } from 'react';
import { Select } from '../ui/fields.js';
import { Facts, Screen, Section } from '../ui/layout.js';
import { words } from '../ui/words.js';
import { PasswordForm } from './password-form.js';
import { useSession } from './session.js';
import { applyTheme, storedTheme, THEMES, type Theme } from './theme.js';

export default function Account(): ReactElement {
  const { user, org } = useSession();
  return (
    <Screen title="Your account">
      <div className="narrow stack">
        <Section title="Profile" boxed>
          <Facts facts={{ Name: user.name, Email: user.email, Role: words(user.role), Organization: org.name }} />
          <Select
            label="Theme"
            choices={THEMES}
            defaultValue={storedTheme()}
            onChange={({ target }) => applyTheme(target.value as Theme)}
          />
        </Section>
        <Section title="Password" boxed>
          <PasswordForm />
        </Section>
      </div>
    </Screen>
  );
}
