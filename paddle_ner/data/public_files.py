"""Other publishers' data files, at pinned commits."""

import os
from pathlib import Path
from typing import NamedTuple

from paddle_ner.errors import UserError
from paddle_ner.storage.checksums import hash_file
from paddle_ner.storage.downloads import download_file

_GITHUB = "https://raw.githubusercontent.com"
_WEIBO = f"{_GITHUB}/hltcoe/golden-horse/7a73c08e45ed94312af4ef2d97cc35a47d029e99/data"
_REVIEWS = f"{_GITHUB}/SophonPlus/ChineseNlpCorpus/a0b781d72158bde242c0626c9e354d2b328865ff/datasets"
# A pinned copy of s3://multiconer/multiconer2023/: the checksums below apply only to this copy.
_MULTICONER = (
    f"{_GITHUB}/diqiuzhuanzhuan/semeval-2023/3f2f1402f2bf26755e300dde17c1994daa72b37c/task2/data/train_dev"
)
_O2O = f"{_GITHUB}/yanqiangmiffy/Food-Safety-Review/e856e6f04daac6a5a0379aa25da981b6675e8923/data"
_ASAP = f"{_GITHUB}/Meituan-Dianping/asap/975122a60065240124df62cb4d5dbfd19ed9ef2c/data"
_JD = (
    f"{_GITHUB}/gene1974/JDComment_website/b394cd044f7b823acfb77abfa09734e91e00b518"
    "/backend/app/lib/JDComment/data"
)


class PublicFile(NamedTuple):
    url: str
    sha256: str
    local_name: str = ""  # in PADDLE_NER_DATA, if the published name is not distinctive

    def fetch_file(self) -> Path:
        """Return the verified file, from the directory PADDLE_NER_DATA or else by download."""
        data_directory = os.environ.get("PADDLE_NER_DATA")
        if data_directory and not Path(data_directory).is_dir():
            raise UserError(
                f"PADDLE_NER_DATA={data_directory!r} is not a directory. "
                "Set it to an existing directory or unset it."
            )
        name = self.local_name or self.url.rpartition("/")[2]
        if data_directory and (path := Path(data_directory, name)).exists():
            if hash_file(path) != self.sha256:
                raise UserError(f"{path} does not have the expected SHA-256. Download it from {self.url}")
            return path
        try:
            return download_file(self.url, self.sha256)
        except UserError as error:
            # The same error is re-raised, because its class determines whether a fallback is permitted.
            error.args = (f"{error} Save {self.url} as {name} and set PADDLE_NER_DATA to its directory.",)
            raise


PUBLIC_FILES = {
    "reviews": PublicFile(
        f"{_REVIEWS}/online_shopping_10_cats/online_shopping_10_cats.zip",
        "6816ded66fde9d0927ecbd370b5e12d0174d1abac35192ec014ac2a0a8d25858",
    ),
    "weibo:train": PublicFile(
        f"{_WEIBO}/weiboNER_2nd_conll.train",
        "4e8954c54ab33b0afc9a8abb85715c47422645cc6d1b49fdb24540f4a427e997",
    ),
    "weibo:dev": PublicFile(
        f"{_WEIBO}/weiboNER_2nd_conll.dev",
        "e72730d83aac680505280b6301c879b3ba470d29ac308979d48cdc58ee4907cc",
    ),
    "weibo:test": PublicFile(
        f"{_WEIBO}/weiboNER_2nd_conll.test",
        "faaf6c0ebde5348b935cfd5c89f0f22c9e0779d60667d8b5efbc647b6707d50e",
    ),
    "multiconer2-zh:train": PublicFile(
        f"{_MULTICONER}/zh-train.conll",
        "9e53891573f54e975812fa4703eddcd59f017dc833d7d8b0471c92b6fa6e3aad",
    ),
    "multiconer2-zh:dev": PublicFile(
        f"{_MULTICONER}/zh-dev.conll",
        "f1be85c4c199b782da626ce6bd537e38206a64f666ff2926da3237b64931dc68",
    ),
    "o2o-train.csv": PublicFile(
        f"{_O2O}/train.csv",
        "0025dec741c9182cd882c1221dd96800b15a8d18ab8b23d9de77625a45c3680b",
        "o2o-train.csv",
    ),
    "o2o-test_new.csv": PublicFile(
        f"{_O2O}/test_new.csv",
        "7c18515b7e25c89744e4c652420fc1be9598d4c40211475ff66eaf0076ea4b7a",
        "o2o-test_new.csv",
    ),
    "waimai_10k.csv": PublicFile(
        f"{_REVIEWS}/waimai_10k/waimai_10k.csv",
        "b8b5c11c00b51578d35937fca56e03a126b45381f1ea4b22893237cb377a26fe",
        "waimai_10k.csv",
    ),
    "asap-train_sample.csv": PublicFile(
        f"{_ASAP}/train_sample.csv",
        "02a59398e87e44e09c2c0405fda3b67eff7b175e452d01eee90e04b159267f71",
        "asap-train_sample.csv",
    ),
    "asap-dev_sample.csv": PublicFile(
        f"{_ASAP}/dev_sample.csv",
        "8cc713d952e20831f7d5314c6b0a0d5f68d062b73f883be18735363822ed5360",
        "asap-dev_sample.csv",
    ),
    "asap-test_sample.csv": PublicFile(
        f"{_ASAP}/test_sample.csv",
        "a07c009fcf0904d9d5e39189782ff826021865edef8c92b191c2e24bc34ce436",
        "asap-test_sample.csv",
    ),
    "jd-comment_labeled.json": PublicFile(
        f"{_JD}/comment_labeled.json",
        "f8fbadc0f42ca891558fdb2e16aa6ecbb65d25cde7cc316172495caf56d843b2",
        "jd-comment_labeled.json",
    ),
}
