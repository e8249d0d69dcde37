import os
import ssl

import pytest
import truststore

from mevedel_tui.host.network import certificates, proxy_for

PROXY = "http://proxy.invalid:3128"


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("url", "variables", "proxy"),
    [
        ("https://a.invalid", {"ALL_PROXY": "socks5://other.invalid"}, PROXY),
        ("https://a.invalid", {"NO_PROXY": "localhost,::1,fd00::/8,,[,a/b"}, PROXY),
        ("https://a.invalid", {"https_proxy": "proxy.invalid:3128"}, PROXY),
        ("http://a.invalid", {"ALL_PROXY": "socks://other.invalid"}, "socks5://other.invalid"),
        ("http://a.invalid", {}, None),
        ("https://localhost:8080", {}, None),
        ("https://[::1]", {}, None),
        ("https://b.a.invalid", {"NO_PROXY": "x, .a.invalid"}, None),
        ("https://b.a.invalid", {"NO_PROXY": "*.a.invalid"}, None),
        ("https://ba.invalid", {"NO_PROXY": "*.a.invalid,a.invalid"}, PROXY),
        ("https://192.0.2.7:8443", {"NO_PROXY": "192.0.2.0/24"}, None),
        ("https://[2001:db8::1]", {"NO_PROXY": "192.0.2.0/24,2001:db8::/32"}, None),
    ],
)
def test_only_the_variables_that_concern_an_address_decide(monkeypatch, url, variables, proxy):
    for name, value in {"HTTPS_PROXY": PROXY, **variables}.items():
        monkeypatch.setenv(name, value)
    assert proxy_for(url) == proxy


def test_the_systems_store_is_trusted_unless_the_user_names_another(monkeypatch, tmp_path):
    assert isinstance(certificates(), truststore.SSLContext)
    assert certificates().check_hostname and certificates().verify_mode == ssl.CERT_REQUIRED
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    assert certificates().get_ca_certs() == []
