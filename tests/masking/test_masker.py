import base64
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.masking.extraction import in_file, in_variables, own_key
from mevedel_tui.masking.masker import FORMATS_ONLY, Masker, masks_in

RANDOM = random.Random(7)


def jumble(size, alphabet=string.ascii_letters + string.digits):
    return "".join(RANDOM.choices(alphabet, k=size))


def knowing(text, name=".env", **more):
    return Masker(frozenset(in_file(name, text, **more)))


VALUE = jumble(32)
KEY_LINES = base64.encodebytes(RANDOM.randbytes(300)).decode().split()
KEY = ["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA " + "PRIVATE KEY-----"]
TOKENS = {
    "ghp_": jumble(36),
    "github_pat_": f"{jumble(22)}_{jumble(59)}",
    "sk-ant-api03-": jumble(95),
    "sk-": jumble(32, "0123456789abcdef"),
    "AKIA": jumble(16, string.ascii_uppercase + "234567"),
    "AIza": jumble(35),
    "hf_": jumble(34, string.ascii_letters),
    "glpat-": jumble(20),
    "xoxb-": f"1234567891-9876543219-{jumble(24)}",
    "sk_live_": jumble(24),
    "eyJ": f"{jumble(20)}.eyJ{jumble(40)}.{jumble(43)}",
    "Authorization: Bearer ": jumble(30),
    "aws_secret_access_key = ": jumble(40),
    "//registry.example/:_authToken=": jumble(30),
}


@pytest.mark.parametrize("prefix", TOKENS)
@pytest.mark.parametrize("around", ["{}", 'é = "{}";', r"a\n{}\nb"])
def test_a_well_known_credential_is_masked(prefix, around):
    masked = FORMATS_ONLY.mask(around.format(prefix + TOKENS[prefix]))
    assert TOKENS[prefix][-12:] not in masked and len(masks_in(masked)) == 1


@pytest.mark.parametrize("password", ["swordfish", "p@ss-w0rd!", VALUE])
def test_only_the_password_of_a_url_is_masked(password):
    masked = FORMATS_ONLY.mask(f"https://me:{password}@host/r.git")
    assert masked == f"https://me:[masked:url-password:{FORMATS_ONLY.tag(password)}]@host/r.git"


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "sk-ecdsa-sha2-nistp256-cert-v01-with-a-longer-name",
        f"task-{VALUE}",
        "ghp_" + "x" * 36,
        "AKIAIOSFODNN7EXAMPLE",
        "postgres://user:password@localhost:5432/db",
        "https://user:${TOKEN}@host",
        "http://localhost:8080/@scope/name",
        "Bearer AuthenticationTokenProvider",
        f'if line == "{KEY[0]}":\n    return parse(line)',
        "\n".join(["-----BEGIN CERTIFICATE-----", *KEY_LINES, "-----END CERTIFICATE-----"]),
    ],
)
def test_hashes_examples_and_code_are_left_alone(text):
    assert FORMATS_ONLY.mask(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(KEY),
        "\n".join(f"src/a.py:{n}:+{line}" for n, line in enumerate(KEY)),
        "\n".join(f'    "{line}\\n"' for line in KEY),
        "\\n".join(KEY),
        "\r\n".join(KEY),
        "\n".join(KEY[:3]),
        "\n".join(KEY[3:]),
    ],
)
def test_a_private_key_is_masked_line_by_line_even_with_one_end_cut_off(text):
    masked = FORMATS_ONLY.mask(text)
    assert not any(line[2:12] in masked for line in KEY_LINES)
    assert masked.count("\n") == text.count("\n") and masked.count("\\n") == text.count("\\n")


def test_the_ordinary_values_of_a_secret_file_are_no_secrets():
    text = (
        "ENV=production\nPORT=8080\nDB_PASSWORD=postgres\nSORT_KEY=created_at_descending\n"
        "AUTH_BACKEND=django.contrib.auth.backends.ModelBackend\nAPI_KEY=your-api-key-goes-here\n"
        "COMMIT=9fceb02d0ae598e95dc970b74767f19372d61af8\nTOKEN_URL=https://example.org/oauth2\n"
        "CREDENTIALS=/etc/app/key.json\nMODEL=Llama-3.1-70B-Instruct\nMAX_TOKENS=200000\n"
        "TOKEN_ISSUER=acme-corp\nSECRET_STORE_REGION=us-east-1\nTOKEN_LIFETIME=15552000\n"
        "PASSWORD_RESET_SUBJECT='Reset your password!'\nPASSWORD_HASHER=argon2id\n"
        "TOKEN_EXPIRY=30minutes\nBYPASS_CACHE=v1+v2\n"
    )
    assert knowing(text).mask(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "export ANY='{}'  # note",
        '{{"a": {{"client_secret": "{}"}}}}',
        "db:\n  password: {}\n",
        "machine h login me password {}",
        "h:5432:db:me:{}",
        "<password>{}</password>",
        "URL=redis://:{}@h",
        "URL=https://h/?a=1&token={}",
        "{}\n",
    ],
)
def test_a_value_is_found_in_each_kind_of_file(text):
    assert VALUE not in knowing(text.format(VALUE)).mask(f"it is {VALUE}.")


def test_a_password_that_is_a_word_is_masked_only_beside_its_name():
    masked = knowing("DB_PASSWORD=swordfish").mask("DB_PASSWORD=swordfish\nA swordfish swims.")
    assert masked.startswith("DB_PASSWORD=[masked:") and masked.endswith("A swordfish swims.")


@pytest.mark.parametrize(
    "name", ["DB_PASS_PROD", "DB_PASSWORD_EU_2", "SECRET_FOR_REPLICA", "token.staging"]
)
def test_a_password_is_masked_though_its_name_goes_on(name):
    from_environment = Masker(frozenset(in_variables({name: "Tr0ub4dor&3"})))
    for masker in (knowing(f"{name}='Tr0ub4dor&3'"), from_environment):
        assert "Tr0ub4dor" not in masker.mask("psql: 'Tr0ub4dor&3' was refused")


@pytest.mark.parametrize("value", ["swordfish", "493817"])
def test_the_name_of_a_stage_makes_a_plain_password_no_less_secret(value):
    line = f"DB_PASS_PROD={value}"
    from_environment = Masker(frozenset(in_variables({"DB_PASS_PROD": value})))
    assert value not in knowing(line).mask(line) + from_environment.mask(line)


def test_a_password_is_masked_as_a_url_spells_it():
    assert "%26" not in knowing("PASSWORD='a&b/c9!x'").mask("?p=a%26b%2Fc9%21x")


def test_code_in_a_denied_file_is_no_secret():
    code = "token = refresh_token_value\npassword = get_password(user1)\n"
    assert not knowing(code, "a.py", credentials=False).secrets


def test_a_variable_is_secret_by_its_name_and_its_value():
    variables = {"GH_TOKEN": VALUE, "TOKEN_LIMIT": "100000", "AUTH_MODE": "oauth", "ID": jumble(30)}
    assert {secret.name for secret in in_variables(variables)} == {"GH_TOKEN"}
    assert not list(own_key("lm-studio"))


@given(st.integers(0, 16), st.integers(16, 32))
def test_what_a_cut_leaves_of_a_known_token_is_masked(start, size):
    assert masks_in(knowing(f"A={VALUE}").mask(f"… {VALUE[start : start + size]} …"))


PIECES = st.sampled_from([VALUE, "\n".join(KEY), "ghp_" + TOKENS["ghp_"], " ", "\n", "é", "\ud800"])


@given(st.lists(PIECES, max_size=8).map(" ".join), st.integers(1, 200))
def test_masking_is_the_same_in_pieces_and_the_second_time(text, size):
    masker = knowing(f"A={VALUE}")
    masked = masker.mask(text)
    assert (
        "".join(masker.stream(text[at : at + size] for at in range(0, len(text), size))) == masked
    )
    assert masker.mask(masked) == masked and masked.count("\n") == text.count("\n")
